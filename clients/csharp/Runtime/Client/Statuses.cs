using System.Collections.Generic;
using System.Linq;

namespace Kinecue
{
    /// <summary>Puts a whole status together, from a server that has many sessions and lists only some in each.</summary>
    internal sealed class Statuses
    {
        const double Streaming = 0.75, Lately = 60;
        readonly Dictionary<string, SessionStatus> sessions = new Dictionary<string, SessionStatus>();
        readonly Dictionary<string, double> listed = new Dictionary<string, double>();

        /// <param name="sent">When the status left the server.</param>
        public SessionStatus[] Completed(Incoming status, double sent)
        {
            if (status.Complete != false) { sessions.Clear(); listed.Clear(); }
            foreach (var session in status.Sessions)
            {
                sessions[session.Session] = session;
                listed[session.Session] = sent;
            }
            foreach (var name in sessions.Keys.Where(key => !sessions[key].Connected && sent - listed[key] >= Lately).ToList())
            {
                sessions.Remove(name);
                listed.Remove(name);
            }
            return sessions.Values.Select(session => Aged(session, sent - listed[session.Session])).ToArray();
        }

        static SessionStatus Aged(SessionStatus session, double seconds)
        {
            if (seconds == 0) return session;
            return session.WithIdle(session.Connected && session.Idle < Streaming ? Streaming : session.Idle + seconds);
        }
    }
}
