using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Needsim
{
    /// <summary>The rules of a simulation. It never changes, and any thread may use it.</summary>
    public sealed class Model : IDisposable
    {
        readonly ModelHandle handle;
        readonly IReadOnlyList<string> actionPlaces;

        internal Model(IntPtr pointer)
        {
            handle = new ModelHandle(pointer);
            Drives = Names(NameList.Drives);
            Levels = Names(NameList.Levels);
            Actions = Names(NameList.Actions);
            Events = Names(NameList.Events);
            Types = Names(NameList.Types);
            Warnings = Names(NameList.Warnings);
            actionPlaces = Names(NameList.ActionPlaces);
        }

        public IReadOnlyList<string> Drives { get; }

        public IReadOnlyList<string> Levels { get; }

        public IReadOnlyList<string> Actions { get; }

        public IReadOnlyList<string> Events { get; }

        public IReadOnlyList<string> Types { get; }

        /// <summary>What is allowed, but probably a mistake.</summary>
        public IReadOnlyList<string> Warnings { get; }

        internal ModelHandle Handle =>
            handle.IsClosed ? throw new ObjectDisposedException(nameof(Model)) : handle;

        /// <summary>Reads the bytes of a JSON file that needsim has exported.</summary>
        public static unsafe Model Load(ReadOnlySpan<byte> json)
        {
            Native.CheckVersion();
            fixed (byte* bytes = &MemoryMarshal.GetReference(json))
            {
                Native.ns_model_load(bytes, json.Length, out IntPtr pointer).Check();
                return new Model(pointer);
            }
        }

        /// <summary>Reads the text of such a file.</summary>
        public static Model Parse(string json)
        {
            Utf8.Check(json, nameof(json));
            return Load(Utf8.Strict.GetBytes(json));
        }

        /// <summary>The place in which an action is done, or null if it has none.</summary>
        public string PlaceOf(string action)
        {
            if (action == null) throw new ArgumentNullException(nameof(action));
            for (int index = 0; index < Actions.Count; index++)
            {
                if (Actions[index] == action)
                    return actionPlaces[index] == "" ? null : actionPlaces[index];
            }
            throw new NeedsimException(
                NeedsimStatus.UnknownName,
                $"unknown action '{action}'; the model has {string.Join(", ", Actions)}");
        }

        /// <summary>Simulations that use it go on, and its names can still be read.</summary>
        public void Dispose() => handle.Dispose();

        internal static T At<T>(IReadOnlyList<T> all, int index) where T : class =>
            index < 0 ? null : all[index];

        IReadOnlyList<string> Names(NameList list)
        {
            var names = new string[Native.ns_model_count(handle, list)];
            for (int index = 0; index < names.Length; index++)
                names[index] = Utf8.Decode(Native.ns_model_name(handle, list, index));
            return Array.AsReadOnly(names);
        }
    }
}
