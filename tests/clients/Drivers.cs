// The twins of the subscriber's jobs in drivers.py, for the C# client. Each prints JSON.

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;
using System.Threading;
using Kinecue;

static class Drivers
{
    static string Text<T>(T value) => Encoding.UTF8.GetString(Json<T>.Write(value));

    static void Main(string[] arguments)
    {
        if (arguments[0] == "subscribe") Subscribe(arguments[1], double.Parse(arguments[2], CultureInfo.InvariantCulture));
        else Follow(arguments[1]);
    }

    static void Subscribe(string url, double maxAge)
    {
        var events = new List<string>();
        var subscriber = new Subscriber(new SubscriberOptions { Url = url, MaxAge = maxAge, OnGap = open => events.Add("{\"type\":\"gap\"}") });
        try
        {
            for (; ; Thread.Sleep(5))
                foreach (Transition transition in subscriber.Poll()) events.Add(Text(transition));
        }
        catch (RefusedException refusal)
        {
            string actions = Text(subscriber.Actions.Select(start => start.To).ToArray());
            Console.WriteLine($"{{\"events\":[{string.Join(",", events)}],\"error\":{Text(refusal.Message)},\"actions\":{actions}}}");
        }
    }

    /// <summary>An empty line once connected, then each transition's seq and age, the time, and what else is known.</summary>
    static void Follow(string session)
    {
        Measures measures = null;
        var subscriber = new Subscriber(new SubscriberOptions { Sessions = new[] { session }, OnMeasures = each => measures = each });
        while (!subscriber.Connected) Thread.Sleep(5);
        Console.WriteLine();
        for (; ; Thread.Sleep(5))
            foreach (Transition transition in subscriber.Poll())
            {
                string numbers = Text(new[] { transition.Seq, transition.Age, DateTimeOffset.UtcNow.ToUnixTimeMilliseconds() / 1e3 });
                Console.WriteLine($"{numbers.TrimEnd(']')},{Text(transition)},{Text(measures)},{Text(subscriber.Sessions.ToArray())}]");
            }
    }
}
