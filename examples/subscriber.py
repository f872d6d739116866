from kinecue_client import Client

with Client().subscribe(max_age=1.0) as events:  # Skips a start that is over a second old.
    for event in events:
        if event.to:
            print(f"{event.session}: body {event.body} starts {event.to}", flush=True)
        else:
            print(f"{event.session}: body {event.body} ends {event.from_}", flush=True)
