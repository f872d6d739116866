using System;
using System.Diagnostics;

namespace Kinecue
{
    /// <summary>Seconds that never go back, and go on while the machine sleeps.</summary>
    internal static class Clock
    {
        const double SleptFrom = 0.05;
        static readonly Stopwatch Running = Stopwatch.StartNew();
        static readonly DateTime Started = DateTime.UtcNow;
        static double wallLead, slept;

        public static double Now()
        {
            lock (Running)
            {
                double running = Running.Elapsed.TotalSeconds, before = wallLead;
                wallLead = (DateTime.UtcNow - Started).TotalSeconds - running;
                if (wallLead - before > SleptFrom) slept += wallLead - before;
                return running + slept;
            }
        }
    }

    /// <summary>
    /// The earliest that one clock can have read, at a reading of another. A message arrives after it has left, so each
    /// gives such a bound. The promptest give the tightest.
    /// </summary>
    internal sealed class LowerBound
    {
        const double Drift = 0.0005; // The most by which two machines' clocks differ in pace.
        double known, earliest;

        public LowerBound(double given, double atLeast) { known = given; earliest = atLeast; }

        public double At(double given) => earliest + given - known - Drift * Math.Abs(given - known);

        public void Note(double given, double atLeast)
        {
            if (atLeast > At(given)) { known = given; earliest = atLeast; }
        }
    }
}
