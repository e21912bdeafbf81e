namespace Needsim
{
    /// <summary>Where one agent is, and where it is going.</summary>
    public readonly struct Whereabouts
    {
        const int NoTrip = -2;

        /// <summary>Its venue, or null at home. On a trip it is the origin.</summary>
        public readonly Venue At;

        /// <summary>Whether it is inside that venue.</summary>
        public readonly bool IsInside;

        public readonly bool IsTravelling;

        /// <summary>The venue to which it travels. Null on a trip to or within its home.</summary>
        public readonly Venue Destination;

        /// <summary>The action to which it is on its way or has just come, or null.</summary>
        public readonly string Goal;

        /// <summary>Null without a map.</summary>
        public readonly string HomeZone;

        internal Whereabouts(NativeWhereabouts found, Simulation sim)
        {
            At = Model.At(sim.Venues, found.At);
            IsInside = found.Inside != 0;
            IsTravelling = found.Destination != NoTrip;
            Destination = Model.At(sim.Venues, found.Destination);
            Goal = Model.At(sim.Model.Actions, found.Goal);
            HomeZone = Model.At(sim.Zones, found.HomeZone);
        }
    }
}
