using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace Kinecue
{
    public sealed class SubscriberOptions
    {
        /// <summary>By default KINECUE_URL, or else http://127.0.0.1:8000.</summary>
        public string Url;
        /// <summary>By default KINECUE_TOKEN.</summary>
        public string Token;
        /// <summary>By default all, those that begin later included.</summary>
        public string[] Sessions;
        /// <summary>Starts and measures that are older, in seconds, are skipped. Ends never are.</summary>
        public double MaxAge = double.PositiveInfinity;
        /// <summary>The Cursor of an earlier subscriber, to continue behind it.</summary>
        public string After;
        /// <summary>Transitions may have been missed. It is given the starts of the actions in progress.</summary>
        public Action<Transition[]> OnGap = open => Console.Error.WriteLine("Some transitions may have been missed.");
        /// <summary>Is given each body's newest measures. The token needs the scope `watch` too.</summary>
        public Action<Measures> OnMeasures;
    }

    /// <summary>
    /// Follows sessions' transitions: each once and in order, or with word of a gap. It connects at once, and again
    /// whenever the connection breaks. Use it from one thread, on which Poll also runs the callbacks.
    /// </summary>
    public sealed class Subscriber : IDisposable
    {
        readonly SubscriberOptions options;
        readonly Link link;
        readonly CancellationTokenSource stop = new CancellationTokenSource();
        readonly Queue<Transition> madeUp = new Queue<Transition>();
        List<Transition> actions = new List<Transition>();
        string handedOver;

        public Subscriber(SubscriberOptions options = null)
        {
            this.options = options = options ?? new SubscriberOptions();
            handedOver = options.After;
            var request = new Subscribe
            {
                Token = Setting(options.Token, "KINECUE_TOKEN"),
                Sessions = options.Sessions,
                After = options.After,
                Measures = options.OnMeasures != null,
            };
            link = new Link(EventsAt(Setting(options.Url, "KINECUE_URL") ?? "http://127.0.0.1:8000"), request);
            Task.Run(() => link.Run(stop.Token));
        }

        public bool Connected => link.Connected;

        /// <summary>The start of each action in progress, as of the last transition handed over.</summary>
        public IReadOnlyList<Transition> Actions => actions;

        /// <summary>The server's latest word on the followed sessions and their bodies.</summary>
        public IReadOnlyList<SessionStatus> Sessions => link.Status?.Sessions ?? Array.Empty<SessionStatus>();

        /// <summary>What to give as After, to continue behind the last transition handed over.</summary>
        public string Cursor
        {
            get
            {
                string received = link.Cursor;
                return link.Inbox.IsEmpty ? received : handedOver;
            }
        }

        /// <summary>Seconds for which the session is not known to have streamed: about 0.5 while all is well.</summary>
        public double Silence(string session)
        {
            Status status = link.Status;
            if (!link.Connected || status == null || !status.StoreHealthy) return double.PositiveInfinity;
            double idle = status.Sessions.FirstOrDefault(each => each.Session == session)?.Idle ?? double.PositiveInfinity;
            return idle + Clock.Now() - status.Sent;
        }

        /// <summary>Everything that has come since the last call, for `foreach`. Never waits.</summary>
        /// <exception cref="RefusedException">Once all that came before the refusal has been handed over.</exception>
        public IEnumerable<Transition> Poll()
        {
            RefusedException refusal = link.Refusal;
            while (true)
            {
                while (madeUp.Count > 0) yield return madeUp.Dequeue();
                Waiting waiting;
                if (!link.Inbox.TryDequeue(out waiting)) break;
                Transition transition = Deliver(waiting.Message, Clock.Now() - waiting.Sent);
                if (transition != null) yield return transition;
            }
            if (refusal != null) throw refusal;
        }

        public void Dispose() => stop.Cancel();

        Transition Deliver(object message, double waited)
        {
            if (message is Transition) return HandOver((Transition)message, waited);
            if (message is Incoming) StartFrom((Incoming)message);
            else if (waited <= options.MaxAge) options.OnMeasures((Measures)message);
            return null;
        }

        Transition HandOver(Transition transition, double waited)
        {
            transition.Age += waited;
            handedOver = transition.Cursor;
            bool stale = transition.To != null && transition.Age > options.MaxAge;
            if (stale && (transition.From == null || transition.From == transition.To)) return null;
            actions.RemoveAll(start => SameBody(start, transition));
            if (stale) // A switch is also an end, and ends are never too old.
            {
                transition.To = null;
                transition.Reason = "finished";
            }
            if (transition.To != null) actions.Add(transition);
            return transition;
        }

        /// <summary>Takes the server's word for what is open, and ends the actions whose own ends fell into the gap.</summary>
        void StartFrom(Incoming subscribed)
        {
            bool missed = handedOver != null;
            Transition[] open = subscribed.Open ?? Array.Empty<Transition>();
            foreach (Transition start in actions.Where(old => !open.Any(each => SameBody(each, old) && each.To == old.To)))
            {
                Transition end = start.Copy();
                end.From = start.To;
                end.To = null;
                end.Reason = "stream_lost";
                end.Performance = null;
                end.Cursor = subscribed.Cursor;
                end.Replayed = true;
                end.Age = 0;
                madeUp.Enqueue(end);
            }
            actions = open.ToList();
            handedOver = subscribed.Cursor;
            if (missed) options.OnGap?.Invoke(open);
        }

        static bool SameBody(Transition first, Transition second) => first.Session == second.Session && first.Body == second.Body;

        static string Setting(string given, string variable)
        {
            string value = string.IsNullOrWhiteSpace(given) ? Environment.GetEnvironmentVariable(variable) : given;
            return string.IsNullOrWhiteSpace(value) ? null : value.Trim();
        }

        static Uri EventsAt(string url)
        {
            string full = Regex.Replace(url.Contains("://") ? url : "ws://" + url, "^http", "ws").TrimEnd('/') + "/v1/events";
            Uri address;
            bool usable = Uri.TryCreate(full, UriKind.Absolute, out address) && (address.Scheme == "ws" || address.Scheme == "wss");
            if (!usable || address.UserInfo != "" || address.Query != "" || address.Fragment != "")
                throw new ArgumentException("A server's address looks like http://127.0.0.1:8000. A token is given apart.");
            return address;
        }
    }
}
