using System;
using System.Collections.Concurrent;
using System.IO;
using System.Net.WebSockets;
using System.Runtime.Serialization;
using System.Threading;
using System.Threading.Tasks;

namespace Kinecue
{
    /// <summary>A message that waits for Poll, and when it left the server at the earliest.</summary>
    internal struct Waiting
    {
        public object Message;
        public double Sent;
    }

    /// <summary>The server's latest word on its store and its sessions.</summary>
    internal sealed class Status
    {
        public bool StoreHealthy;
        public SessionStatus[] Sessions;
        public double Sent;
    }

    /// <summary>One subscription, on a thread of the pool. It connects again whenever its WebSocket breaks.</summary>
    internal sealed class Link
    {
        const double FirstRetry = 0.05, LastRetry = 2, PingEvery = 2, StatusEvery = 0.5;
        const double OpeningPatience = 5, GreetingPatience = 60, Patience = 4;
        const int MostWaiting = 10000, MostWaitingMeasures = 1000;

        public readonly ConcurrentQueue<Waiting> Inbox = new ConcurrentQueue<Waiting>();
        public volatile bool Connected;
        public volatile Status Status;
        public volatile RefusedException Refusal;
        /// <summary>The last cursor received. It moves only once the messages before it are in the inbox.</summary>
        public volatile string Cursor;

        readonly Uri address;
        readonly Subscribe request;
        readonly Statuses statuses = new Statuses();
        LowerBound left; // From the server's clock to ours, on this connection.
        double greeted, sent;

        public Link(Uri address, Subscribe request)
        {
            this.address = address;
            this.request = request;
            Cursor = request.After;
        }

        public async Task Run(CancellationToken stop)
        {
            var random = new Random();
            for (double delay = FirstRetry; !stop.IsCancellationRequested; delay = Math.Min(2 * delay, LastRetry))
            {
                double began = Clock.Now();
                try
                {
                    await Converse(stop);
                }
                catch (RefusedException refusal)
                {
                    Refusal = refusal;
                }
                catch (SerializationException)
                {
                    Refusal = new RefusedException($"What answers at {address} does not speak Kinecue's protocol.", null);
                }
                catch (Exception)
                {
                    // Each runtime has its own exceptions for a connection that fails, and all are worth another try.
                }
                if (Connected && Clock.Now() - began > LastRetry) delay = FirstRetry;
                Connected = false;
                if (Refusal != null) return;
                await Task.Delay(TimeSpan.FromSeconds(delay * (0.5 + random.NextDouble() / 2)), stop);
                // While the game takes nothing, the server's log is a better place for events than our memory.
                while (Inbox.Count > MostWaiting / 2) await Task.Delay(50, stop);
            }
        }

        async Task Converse(CancellationToken stop)
        {
            using (var socket = new ClientWebSocket())
            using (var patience = CancellationTokenSource.CreateLinkedTokenSource(stop))
            using (patience.Token.Register(socket.Abort))
            {
                if (address.IsLoopback) socket.Options.Proxy = null; // A proxy must not see this machine's token.
                patience.CancelAfter(TimeSpan.FromSeconds(OpeningPatience));
                await socket.ConnectAsync(address, patience.Token);
                left = null;
                greeted = sent = Clock.Now();
                request.After = Cursor;
                await Send(socket, Json<Subscribe>.Write(request), patience.Token);
                var buffer = new byte[1 << 14];
                Incoming last = null;
                for (double pinged = double.NegativeInfinity; Inbox.Count < MostWaiting;)
                {
                    patience.CancelAfter(TimeSpan.FromSeconds(Connected ? Patience : GreetingPatience));
                    byte[] text = await Receive(socket, buffer, patience.Token);
                    if (text == null) { Closed(socket, last); return; }
                    Hear(last = Json<Incoming>.Read(text), text);
                    if (left != null && Clock.Now() - pinged > PingEvery)
                        await Send(socket, Json<Ping>.Write(new Ping { Echo = pinged = Clock.Now() }), patience.Token);
                }
            }
        }

        static async Task Send(WebSocket socket, byte[] text, CancellationToken stop)
        {
            try
            {
                await socket.SendAsync(new ArraySegment<byte>(text), WebSocketMessageType.Text, true, stop);
            }
            catch (WebSocketException)
            {
                // The server may have closed first, and what it said is still to be read.
            }
        }

        /// <returns>Null if the server has closed the connection.</returns>
        static async Task<byte[]> Receive(WebSocket socket, byte[] buffer, CancellationToken stop)
        {
            var text = new MemoryStream();
            while (true)
            {
                var part = await socket.ReceiveAsync(new ArraySegment<byte>(buffer), stop);
                if (part.MessageType == WebSocketMessageType.Close) return null;
                text.Write(buffer, 0, part.Count);
                if (part.EndOfMessage) return text.ToArray();
            }
        }

        static void Closed(WebSocket socket, Incoming last)
        {
            int code = (int)(socket.CloseStatus ?? 0);
            if (code == 1009 || (code >= 4400 && code < 4500))
                throw new RefusedException(last?.Message ?? $"The server closed the connection with code {code}.", last?.Code);
        }

        void Hear(Incoming message, byte[] text)
        {
            if (message.Clock.HasValue)
            {
                left = left ?? new LowerBound(message.Clock.Value, greeted);
                if (message.Type == "pong") left.Note(message.Clock.Value, message.Echo);
                sent = Math.Min(left.At(message.Clock.Value), Clock.Now());
            }
            switch (message.Type)
            {
                case "transition":
                    Inbox.Enqueue(new Waiting { Message = Json<Transition>.Read(text), Sent = sent });
                    break;
                case "subscribed":
                    if (!message.Recovered) Inbox.Enqueue(new Waiting { Message = message });
                    Status = null;
                    Connected = true;
                    break;
                case "status":
                    var sessions = statuses.Completed(message, sent);
                    Status = new Status { StoreHealthy = message.StoreHealthy, Sessions = sessions, Sent = sent };
                    break;
                case "measures":
                    // They carry no clock, but they left before the next status was due.
                    if (Inbox.Count < MostWaitingMeasures)
                        Inbox.Enqueue(new Waiting { Message = Json<Measures>.Read(text), Sent = Math.Min(sent + StatusEvery, Clock.Now()) });
                    return;
                default:
                    return;
            }
            Cursor = message.Cursor;
        }
    }
}
