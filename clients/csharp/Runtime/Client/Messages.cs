using System;
using System.Collections.Generic;
using System.Runtime.Serialization;

namespace Kinecue
{
    /// <summary>A commitment to act on. A null From is a start, a null To an end, and the same twice a repetition.</summary>
    [DataContract]
    public class Transition
    {
        [DataMember(Name = "session")] public string Session;
        [DataMember(Name = "body")] public string Body;
        [DataMember(Name = "seq")] public long Seq;
        /// <summary>The capture time, in seconds.</summary>
        [DataMember(Name = "t")] public double T;
        [DataMember(Name = "from")] public string From;
        [DataMember(Name = "to")] public string To;
        [DataMember(Name = "confidence")] public double Confidence;
        /// <summary>The hips, in metres on Kinect's axes, or null.</summary>
        [DataMember(Name = "position")] public double[] Position;
        /// <summary>The hips in a camera's picture, as shares of its width and height, or null.</summary>
        [DataMember(Name = "place")] public double[] Place;
        [DataMember(Name = "reason")] public string Reason;
        /// <summary>Of the action From, or null where the model cannot tell.</summary>
        [DataMember(Name = "performance")] public Performance Performance;
        [DataMember(Name = "cursor")] public string Cursor;
        [DataMember(Name = "replayed")] public bool Replayed;
        /// <summary>Seconds from the frame's capture until Poll handed this over.</summary>
        [DataMember(Name = "age")] public double Age;

        internal Transition Copy() => (Transition)MemberwiseClone();
    }

    [DataContract]
    public sealed class Performance
    {
        [DataMember(Name = "began")] public double Began;
        [DataMember(Name = "ended")] public double Ended;
        /// <summary>From 0 to 1, how like the taught takes it was.</summary>
        [DataMember(Name = "similarity")] public double Similarity;
    }

    /// <summary>One body's posture at one frame, smoothed. Whatever the tracker cannot tell is null.</summary>
    [DataContract]
    public sealed class Measures
    {
        [DataMember(Name = "session")] public string Session;
        [DataMember(Name = "body")] public string Body;
        [DataMember(Name = "t")] public double T;
        [DataMember(Name = "lean_side")] public double? LeanSide;
        [DataMember(Name = "lean_forward")] public double? LeanForward;
        [DataMember(Name = "crouch")] public double? Crouch;
        [DataMember(Name = "left_hand")] public double?[] LeftHand;
        [DataMember(Name = "right_hand")] public double?[] RightHand;
        [DataMember(Name = "angles")] public Dictionary<string, double?> Angles;
    }

    [DataContract]
    public sealed class BodyStatus
    {
        [DataMember(Name = "id")] public string Id;
        [DataMember(Name = "position")] public double[] Position;
        [DataMember(Name = "place")] public double[] Place;
        [DataMember(Name = "label")] public string Label;
        [DataMember(Name = "progress")] public double? Progress;
    }

    [DataContract]
    public sealed class SessionStatus
    {
        [DataMember(Name = "session")] public string Session;
        [DataMember(Name = "model")] public string Model;
        [DataMember(Name = "connected")] public bool Connected;
        /// <summary>Seconds since its last frame came.</summary>
        [DataMember(Name = "idle")] public double Idle;
        [DataMember(Name = "bodies")] public BodyStatus[] Bodies;

        internal SessionStatus WithIdle(double idle)
        {
            var copy = (SessionStatus)MemberwiseClone();
            copy.Idle = idle;
            return copy;
        }
    }

    /// <summary>The server said no, and would say so again.</summary>
    public sealed class RefusedException : Exception
    {
        /// <summary>The protocol's error code, if the server gave one.</summary>
        public readonly string Code;

        public RefusedException(string message, string code) : base(message) { Code = code; }
    }
}
