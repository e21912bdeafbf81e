using System;
using System.Runtime.InteropServices;

namespace Needsim
{
    /// <summary>One world of agents under one clock. One thread at a time may use it.</summary>
    public sealed unsafe partial class Simulation : IDisposable
    {
        readonly SimulationHandle handle;

        /// <summary>An empty world. The seed fixes every draw.</summary>
        public Simulation(Model model, ulong seed = 0) : this(Create(model, seed)) { }

        Simulation(IntPtr pointer)
        {
            handle = new SimulationHandle(pointer);
            ReadNames();
        }

        /// <summary>The rules in force. It needs no Dispose, and outlives the simulation.</summary>
        public Model Model { get; private set; }

        SimulationHandle Handle =>
            handle.IsClosed ? throw new ObjectDisposedException(nameof(Simulation)) : handle;

        /// <summary>Opens a save that C#, C or Python made.</summary>
        public static Simulation Load(ReadOnlySpan<byte> save)
        {
            Native.CheckVersion();
            fixed (byte* bytes = &MemoryMarshal.GetReference(save))
            {
                Native.ns_sim_load(bytes, save.Length, out IntPtr pointer).Check();
                return new Simulation(pointer);
            }
        }

        /// <summary>The model, the agents and the clock, but no unpolled notices.</summary>
        public byte[] Save()
        {
            Native.ns_sim_save(Handle, null, 0, out long size).CheckCounted();
            var save = new byte[size];
            fixed (byte* bytes = save) Native.ns_sim_save(Handle, bytes, size, out size).Check();
            return save;
        }

        /// <summary>Puts the same agents under another model.</summary>
        public void Reload(Model model)
        {
            if (model == null) throw new ArgumentNullException(nameof(model));
            Native.ns_sim_reload(Handle, model.Handle).Check();
            ReadNames();
        }

        public void Dispose() => handle.Dispose();

        static IntPtr Create(Model model, ulong seed)
        {
            if (model == null) throw new ArgumentNullException(nameof(model));
            Native.ns_sim_create(model.Handle, seed, out IntPtr pointer).Check();
            return pointer;
        }

        void ReadNames()
        {
            using (new Lease(Handle))
            {
                Model = new Model(Native.ns_model_retain(Native.ns_sim_model(handle)));
                Zones = Zones ?? ReadZones();
                Venues = ReadVenues();
            }
        }
    }
}
