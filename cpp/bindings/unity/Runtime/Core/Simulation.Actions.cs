using System;
using System.Runtime.InteropServices;

namespace Needsim
{
    public sealed unsafe partial class Simulation
    {
        /// <summary>The name of its action, or null if it is idle.</summary>
        public string ActionOf(Agent agent)
        {
            int action;
            Native.ns_actions(Handle, &agent, 1, &action).Check();
            return Model.At(Model.Actions, action);
        }

        /// <summary>Each agent's action as an index into Model.Actions, or -1 if idle.</summary>
        public void ReadActions(ReadOnlySpan<Agent> agents, Span<int> actions)
        {
            CheckLength(agents.Length, actions.Length, nameof(actions));
            fixed (Agent* who = &MemoryMarshal.GetReference(agents))
            fixed (int* first = &MemoryMarshal.GetReference(actions))
                Native.ns_actions(Handle, who, agents.Length, first).Check();
        }

        /// <summary>Orders an action, and returns whether the agent started or set out.</summary>
        public bool StartAction(Agent agent, string action)
        {
            byte[] text = Utf8.Encode(action, nameof(action));
            Native.ns_start_action(Handle, agent.Id, text, out int started).Check();
            return started != 0;
        }

        /// <summary>Interrupts its action. For a trip, the goal is dropped at no cost.</summary>
        public void StopAction(Agent agent) => Native.ns_stop_action(Handle, agent.Id).Check();

        /// <summary>Ends its action as if the time were up. For a trip, it has arrived.</summary>
        public void FinishAction(Agent agent) => Native.ns_finish_action(Handle, agent.Id).Check();

        /// <summary>Fires one of the model's events.</summary>
        public void Trigger(Agent agent, string eventName) =>
            Native.ns_trigger(Handle, agent.Id, Utf8.Encode(eventName, nameof(eventName))).Check();

        /// <summary>What it would choose now and why, as a JSON list of its options.</summary>
        public string Explain(Agent agent)
        {
            using (new Lease(Handle))
            {
                Native.ns_explain(handle, agent.Id, out IntPtr json).Check();
                return Utf8.Decode(json);
            }
        }
    }
}
