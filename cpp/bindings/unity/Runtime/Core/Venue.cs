namespace Needsim
{
    /// <summary>One pub, shop or other venue of a place that all households share.</summary>
    public sealed class Venue
    {
        internal Venue(string name, string place, string zone)
        {
            Name = name;
            Place = place;
            Zone = zone;
        }

        /// <summary>Its id in the table of venues, or else its place's name.</summary>
        public string Name { get; }

        public string Place { get; }

        /// <summary>Null without a map.</summary>
        public string Zone { get; }

        public override string ToString() => Name;
    }
}
