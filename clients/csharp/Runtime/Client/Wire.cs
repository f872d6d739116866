using System.IO;
using System.Runtime.Serialization;
using System.Runtime.Serialization.Json;

#pragma warning disable 649 // The serialiser assigns the fields.

namespace Kinecue
{
    /// <summary>Any message from the server. Transitions and measures are then read again, as their own types.</summary>
    [DataContract]
    internal sealed class Incoming
    {
        [DataMember(Name = "type")] public string Type;
        [DataMember(Name = "cursor")] public string Cursor;
        [DataMember(Name = "clock")] public double? Clock;
        [DataMember(Name = "echo")] public double Echo;
        [DataMember(Name = "recovered")] public bool Recovered;
        [DataMember(Name = "open")] public Transition[] Open;
        [DataMember(Name = "store_healthy")] public bool StoreHealthy;
        [DataMember(Name = "complete")] public bool? Complete;
        [DataMember(Name = "sessions")] public SessionStatus[] Sessions;
        [DataMember(Name = "code")] public string Code;
        [DataMember(Name = "message")] public string Message;
    }

    [DataContract]
    internal sealed class Subscribe
    {
        [DataMember(Name = "type")] public string Type = "subscribe";
        [DataMember(Name = "token")] public string Token;
        [DataMember(Name = "sessions")] public string[] Sessions;
        [DataMember(Name = "after")] public string After;
        [DataMember(Name = "measures")] public bool Measures;
    }

    [DataContract]
    internal sealed class Ping
    {
        [DataMember(Name = "type")] public string Type = "ping";
        [DataMember(Name = "echo")] public double Echo;
    }

    internal static class Json<T>
    {
        static readonly DataContractJsonSerializer Serializer = new DataContractJsonSerializer(
            typeof(T), new DataContractJsonSerializerSettings { UseSimpleDictionaryFormat = true });

        public static T Read(byte[] text) => (T)Serializer.ReadObject(new MemoryStream(text));

        public static byte[] Write(T message)
        {
            var text = new MemoryStream();
            Serializer.WriteObject(text, message);
            return text.ToArray();
        }
    }
}
