using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Events;

namespace Kinecue
{
    /// <summary>Raises an event for each start and each end of a gesture. Every start is followed by one end.</summary>
    public sealed class KinecueListener : MonoBehaviour
    {
        [Tooltip("If empty, KINECUE_URL or http://127.0.0.1:8000. The token is read from KINECUE_TOKEN.")]
        public string url = "";
        [Tooltip("If empty, all.")]
        public string[] sessions = new string[0];
        [Tooltip("Starts that are older, in seconds, are skipped.")]
        public float maxAge = 0.5f;

        /// <summary>Each is given the gesture's name and its transition.</summary>
        public UnityEvent<string, Transition> started = new UnityEvent<string, Transition>();
        public UnityEvent<string, Transition> ended = new UnityEvent<string, Transition>();

        readonly List<Transition> raised = new List<Transition>();

        /// <summary>For its Sessions and its Silence. Null while this is disabled.</summary>
        public Subscriber Subscriber { get; private set; }

        void OnEnable()
        {
            Subscriber = new Subscriber(new SubscriberOptions
            {
                Url = url,
                Sessions = sessions.Length > 0 ? sessions : null,
                MaxAge = maxAge,
                OnGap = open => Debug.LogWarning("Kinecue: some gestures may have been missed."),
            });
        }

        void Update()
        {
            try
            {
                foreach (Transition transition in Subscriber.Poll())
                {
                    int open = raised.FindIndex(start => start.Session == transition.Session && start.Body == transition.Body);
                    if (open >= 0) End(open, transition);
                    if (Subscriber == null) return; // A listener has disabled this.
                    if (transition.To == null) continue;
                    raised.Add(transition);
                    started.Invoke(transition.To, transition);
                    if (Subscriber == null) return;
                }
            }
            catch (RefusedException refusal)
            {
                Debug.LogError("Kinecue: " + refusal.Message);
                enabled = false;
            }
        }

        void OnDisable()
        {
            Subscriber?.Dispose();
            Subscriber = null;
            while (raised.Count > 0) End(0, raised[0]);
        }

        void End(int index, Transition transition)
        {
            string gesture = raised[index].To;
            raised.RemoveAt(index);
            ended.Invoke(gesture, transition);
        }
    }
}
