using System;
using System.Runtime.InteropServices;

namespace Needsim
{
    [StructLayout(LayoutKind.Sequential)]
    internal struct NativeClock
    {
        public double Time, Hour, SecondsPerHour, FastMultiplier;
        public int Day;
        public GameSpeed Speed;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct NativeNotice
    {
        public double Time;
        public Agent Agent;
        public NoticeKind Kind;
        public int Subject, Drive, Goal;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct NativeVenue
    {
        public IntPtr Name, Place;
        public int Zone;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct NativeWhereabouts
    {
        public int At, Inside, Destination, Goal, HomeZone;
    }

    internal enum NameList { Drives, Levels, Actions, Events, Types, Warnings, ActionPlaces }

    // needsim.h, but for the two short forms that take no zone. Only handles and blittable values
    // cross, so a call makes no garbage and needs no reflection under IL2CPP.
    internal static unsafe class Native
    {
        const int AbiVersion = 1;
        const string Library = "needsim";
        const CallingConvention C = CallingConvention.Cdecl;

        // Not a static constructor, which would hide the message and repeat its failure in
        // every later Play.
        public static void CheckVersion()
        {
            int version;
            try
            {
                version = ns_abi_version();
            }
            catch (DllNotFoundException error)
            {
                throw new DllNotFoundException(
                    "needsim's native library is missing or cannot be loaded on this platform. " +
                    "Run cpp/bindings/build_unity_plugins, and restart Unity.", error);
            }
            if (version != AbiVersion)
            {
                throw new NotSupportedException(
                    $"needsim's native library has ABI version {version}, and this package needs " +
                    $"{AbiVersion}. Run cpp/bindings/build_unity_plugins, and restart Unity.");
            }
        }

        public static void Check(this NeedsimStatus status)
        {
            if (status != NeedsimStatus.Ok)
                throw new NeedsimException(status, Utf8.Decode(ns_last_error()));
        }

        // For a call that is given no room, to learn how much it needs.
        public static void CheckCounted(this NeedsimStatus status)
        {
            if (status != NeedsimStatus.TooSmall) status.Check();
        }

        [DllImport(Library, CallingConvention = C)]
        public static extern int ns_abi_version();

        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr ns_last_error();

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_model_load(byte* json, long size, out IntPtr model);

        [DllImport(Library, CallingConvention = C)]
        public static extern void ns_model_free(IntPtr model);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ns_model_count(ModelHandle model, NameList list);

        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr ns_model_name(ModelHandle model, NameList list, int index);

        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr ns_model_retain(IntPtr model);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_sim_create(
            ModelHandle model, ulong seed, out IntPtr sim);

        [DllImport(Library, CallingConvention = C)]
        public static extern void ns_sim_free(IntPtr sim);

        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr ns_sim_model(SimulationHandle sim);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_sim_reload(SimulationHandle sim, ModelHandle model);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_sim_save(
            SimulationHandle sim, byte* bytes, long capacity, out long size);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_sim_load(byte* bytes, long size, out IntPtr sim);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_tick(SimulationHandle sim, double unscaledSeconds);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_advance(SimulationHandle sim, double gameHours);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_clock_get(SimulationHandle sim, NativeClock* clock);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_clock_set(
            SimulationHandle sim, GameSpeed speed, double fastMultiplier, double secondsPerHour);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_notices_set(SimulationHandle sim, int on);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_poll(
            SimulationHandle sim, NativeNotice* notices, int capacity, out int count);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_agent_add_in_zone(
            SimulationHandle sim, long household, byte[] zone, byte[] type, byte** paths,
            double* traits, int count, out ulong agent);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_agent_remove(SimulationHandle sim, ulong agent);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_agent_move_to_zone(
            SimulationHandle sim, ulong agent, long household, byte[] zone);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_agent_get(
            SimulationHandle sim, ulong agent, out long household, out int type);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_agents(
            SimulationHandle sim, Agent* agents, int capacity, out int count);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_read(
            SimulationHandle sim, byte[] expression, Agent* agents, int count, double* values);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_write(
            SimulationHandle sim, byte[] level, Agent* agents, int count, double* values);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_change(
            SimulationHandle sim, byte[] level, Agent* agents, int count, double* amounts);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_override(
            SimulationHandle sim, byte[] path, Agent* agents, int count, double* values);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_actions(
            SimulationHandle sim, Agent* agents, int count, int* actions);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_start_action(
            SimulationHandle sim, ulong agent, byte[] action, out int started);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_stop_action(SimulationHandle sim, ulong agent);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_finish_action(SimulationHandle sim, ulong agent);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_trigger(
            SimulationHandle sim, ulong agent, byte[] eventName);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_explain(
            SimulationHandle sim, ulong agent, out IntPtr json);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_zones(
            SimulationHandle sim, IntPtr* names, int capacity, out int count);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_venues(
            SimulationHandle sim, NativeVenue* venues, int capacity, out int count);

        [DllImport(Library, CallingConvention = C)]
        public static extern NeedsimStatus ns_locate(
            SimulationHandle sim, Agent* agents, int count, NativeWhereabouts* found);
    }
}
