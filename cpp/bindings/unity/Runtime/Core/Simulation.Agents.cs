using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Needsim
{
    public sealed unsafe partial class Simulation
    {
        /// <summary>How many agents are not gone.</summary>
        public int AgentCount
        {
            get
            {
                Native.ns_agents(Handle, null, 0, out int count).CheckCounted();
                return count;
            }
        }

        /// <summary>Adds an agent to a household, which may have any number.</summary>
        /// <param name="traits">Its own numbers for paths such as "fun.decay".</param>
        /// <param name="zone">Where a new household lives, if not in the first zone.</param>
        public Agent AddAgent(
            long household = 0,
            string type = null,
            IReadOnlyDictionary<string, double> traits = null,
            string zone = null)
        {
            if (zone != null) Utf8.Check(zone, nameof(zone));
            // In an array of its own, as Encode has one buffer, which the type needs.
            byte[] zoneName = zone == null ? null : Utf8.Strict.GetBytes(zone + "\0");
            var text = new List<byte>();
            var starts = new List<int>();
            var values = new List<double>();
            foreach (var trait in traits ?? new Dictionary<string, double>())
            {
                Utf8.Check(trait.Key, nameof(traits));
                starts.Add(text.Count);
                text.AddRange(Utf8.Strict.GetBytes(trait.Key + "\0"));
                values.Add(trait.Value);
            }
            var paths = new IntPtr[starts.Count];
            fixed (byte* firstByte = text.ToArray())
            fixed (IntPtr* firstPath = paths)
            fixed (double* firstValue = values.ToArray())
            {
                for (int index = 0; index < paths.Length; index++)
                    paths[index] = (IntPtr)(firstByte + starts[index]);
                byte[] typeName = type == null ? null : Utf8.Encode(type, nameof(type));
                Native.ns_agent_add_in_zone(
                    Handle, household, zoneName, typeName, (byte**)firstPath, firstValue,
                    paths.Length, out ulong id).Check();
                return new Agent(id);
            }
        }

        /// <summary>Ends its life. It can be read until a newcomer takes its room.</summary>
        public void RemoveAgent(Agent agent) => Native.ns_agent_remove(Handle, agent.Id).Check();

        /// <param name="zone">Where a new household lives, if not in the first zone.</param>
        public void MoveAgent(Agent agent, long household, string zone = null)
        {
            byte[] zoneName = zone == null ? null : Utf8.Encode(zone, nameof(zone));
            Native.ns_agent_move_to_zone(Handle, agent.Id, household, zoneName).Check();
        }

        public long HouseholdOf(Agent agent)
        {
            Native.ns_agent_get(Handle, agent.Id, out long household, out int type).Check();
            return household;
        }

        /// <summary>Its type's name, or null if it has none.</summary>
        public string TypeOf(Agent agent)
        {
            Native.ns_agent_get(Handle, agent.Id, out long household, out int type).Check();
            return Model.At(Model.Types, type);
        }

        /// <summary>All who are not gone, oldest first, in a new array.</summary>
        public Agent[] GetAgents()
        {
            var agents = new Agent[AgentCount];
            GetAgents(agents);
            return agents;
        }

        /// <summary>Fills a span of at least AgentCount, and returns that count.</summary>
        public int GetAgents(Span<Agent> agents)
        {
            fixed (Agent* first = &MemoryMarshal.GetReference(agents))
            {
                Native.ns_agents(Handle, first, agents.Length, out int count).Check();
                return count;
            }
        }
    }
}
