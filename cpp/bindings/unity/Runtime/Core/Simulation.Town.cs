using System;
using System.Collections.Generic;

namespace Needsim
{
    public sealed unsafe partial class Simulation
    {
        /// <summary>The map's zones. A map comes in a save from Python.</summary>
        public IReadOnlyList<string> Zones { get; private set; }

        /// <summary>The venues of every world place. A reload makes new ones.</summary>
        public IReadOnlyList<Venue> Venues { get; private set; }

        public Whereabouts WhereaboutsOf(Agent agent)
        {
            NativeWhereabouts found;
            Native.ns_locate(Handle, &agent, 1, &found).Check();
            return new Whereabouts(found, this);
        }

        IReadOnlyList<string> ReadZones()
        {
            Native.ns_zones(handle, null, 0, out int count).CheckCounted();
            var names = new IntPtr[count];
            fixed (IntPtr* first = names) Native.ns_zones(handle, first, count, out count).Check();
            return Array.AsReadOnly(Array.ConvertAll(names, Utf8.Decode));
        }

        IReadOnlyList<Venue> ReadVenues()
        {
            Native.ns_venues(handle, null, 0, out int count).CheckCounted();
            var venues = new NativeVenue[count];
            fixed (NativeVenue* first = venues)
                Native.ns_venues(handle, first, count, out count).Check();
            return Array.AsReadOnly(Array.ConvertAll(venues, venue => new Venue(
                Utf8.Decode(venue.Name), Utf8.Decode(venue.Place), Model.At(Zones, venue.Zone))));
        }
    }
}
