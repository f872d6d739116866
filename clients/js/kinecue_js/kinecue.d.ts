/** Messages keep the names of their fields on the wire. Times are in seconds. */

export type Position = [number, number, number];
/** The hips in a camera's picture, as shares of its width and height. */
export type Place = [number, number];
/** In the layout's units and axes. Null, NaN in any coordinate, or a visibility under 0.5 is a joint that is not seen. */
export type Joint = ArrayLike<number> | { x: number; y: number; z: number; visibility?: number } | null;
/** A built-in layout's name, or a layout of your own. */
export type Layout = string | { name: string; joints: string[]; [field: string]: unknown };

/** A commitment to act on. `from: null` is a start, `to: null` an end, and the same label twice a repetition. */
export interface Transition {
  type: "transition";
  session: string;
  body: string;
  seq: number;
  t: number;
  from: string | null;
  to: string | null;
  confidence: number;
  position: Position | null;
  place?: Place | null;
  reason?: "finished" | "body_lost" | "reset" | "stream_ended" | "stream_lost" | null;
  /** Of the action `from`, where the method can tell. */
  performance?: Performance | null;
}

/** The capture times of a movement itself, and from 0 to 1 how like the takes it was, in extent as well as in shape. */
export interface Performance {
  began: number;
  ended: number;
  similarity: number;
}

/** One body's posture at one frame, smoothed. Whatever the tracker cannot tell is null. */
export interface Measures {
  type: "measures";
  session: string;
  body: string;
  seq: number;
  t: number;
  /** Degrees from the vertical, towards the person's own right and forwards. */
  lean_side: number | null;
  lean_forward: number | null;
  /** How far the hips have sunk, as a share of the legs' length. */
  crouch: number | null;
  /** The wrist from between the shoulders, in metres on an adult: to the person's right, up and forwards. */
  left_hand: [number, number, number | null] | null;
  right_hand: [number, number, number | null] | null;
  /** Degrees. All are about 0 for someone who stands with hanging arms. */
  angles: Record<`${"left" | "right"}_${"elbow" | "shoulder" | "hip" | "knee"}`, number | null>;
}

/** A transition as subscribers get it. `age` runs from the frame's capture until it is handed to you. */
export interface Event extends Transition {
  cursor: string;
  replayed: boolean;
  age: number;
}

/** The best estimate for one body at one frame. It may waver. */
export interface Label {
  type: "label";
  session: string;
  body: string;
  seq: number;
  t: number;
  label: string | null;
  confidence: number;
  progress: number | null;
}

export interface BodyStatus {
  id: string;
  position: Position | null;
  place?: Place | null;
  label: string | null;
  progress: number | null;
}

export interface SessionStatus {
  session: string;
  model: string | null;
  layout: string;
  connected: boolean;
  idle: number;
  bodies: BodyStatus[];
  /** Why the last frame was refused. Null once one is accepted. */
  refused: string | null;
}

export interface Status {
  type: "status";
  cursor: string;
  store_healthy: boolean;
  sessions: SessionStatus[];
}

export interface BodyPicture extends BodyStatus {
  joints: (Position | null)[];
  pose: Position[] | null;
  unseen: string[];
  confidence: number;
  action: string | null;
  scores: number[];
  thresholds: number[];
}

/** One frame as the recogniser saw it. */
export interface View {
  type: "view";
  /** What looks wrong about the session's frames. */
  warnings: { type: "warning"; code: "bad_clock" | "bad_unit" | "bad_axes"; message: string }[];
  /** The transitions that closed a repetition in the last two seconds, tired ones included. */
  repetitions: Transition[];
  session: string;
  seq: number;
  t: number;
  model: string | null;
  layout: Layout;
  classes: string[];
  bodies: BodyPicture[];
}

export interface ModelSummary {
  name: string;
  digest: string;
  size: number;
  uploaded: number;
  method: string;
  classes: string[];
  /** Whether it came with Kinecue. Then `uploaded` is 0. */
  built_in: boolean;
}

export interface ModelDetails extends ModelSummary {
  description: Record<string, unknown>;
}

export class KinecueError extends Error {
  /** The server's error code, or `unreachable` or `closed`. */
  code: string;
  /** Of a REST call that was answered. */
  status?: number;
}

export interface LinkOptions {
  onConnection?(connected: boolean): void;
  /** The link has ended for good, as for a wrong token. By default the error goes to the console. */
  onError?(error: KinecueError): void;
}

/** Connects at once, and again whenever the connection breaks. */
export interface Link {
  readonly connected: boolean;
  readonly error: KinecueError | null;
  /** Resolves once connected or closed, and rejects if the server refuses. */
  ready(): Promise<void>;
  close(): void;
}

/** Transitions go to `onTransition` if there is one. Otherwise they wait for `poll` or `for await`. */
export interface Stream<T> extends Link, AsyncIterable<T> {
  /** Everything that has come since the last call. Never waits. */
  poll(): T[];
}

export interface ProducerOptions extends LinkOptions {
  layout: Layout;
  model?: string | null;
  /** The bound on frames that the server has not saved. 16 MiB by default. */
  bufferBytes?: number;
  onTransition?(transition: Transition): void;
  onLabel?(label: Label): void;
  /** A frame was refused or dropped, or its clock, unit or axes look wrong. Each at most once in 10 s, and by default to the console. */
  onWarning?(text: string): void;
}

export interface Producer extends Stream<Transition> {
  /** How many frames were pushed out of a full buffer before the server had saved them. */
  readonly dropped: number;
  /** Queues one body's joints, or several bodies' by id, or `{}` for nobody. Returns the frame's `seq`. */
  send(
    bodies: Joint[] | Record<string, Joint[]> | Map<string | number, Joint[]>,
    t: number,
    places?: Record<string, Place>,
  ): number;
  /** Waits for room in the buffer. A sender that is faster than real time calls this to lose no frame. */
  drain(): Promise<void>;
  /** Ends the open actions, and resolves when the server has saved everything. */
  close(): Promise<void>;
}

export interface SubscriberOptions extends LinkOptions {
  /** By default all, those that begin later included. */
  sessions?: string | string[];
  /** Starts that are older are skipped. Ends never are. */
  maxAge?: number;
  after?: string | null;
  onTransition?(event: Event): void;
  onLabel?(label: Label): void;
  /** Needs the scope `watch` too. Measures that are older than `maxAge` are skipped. */
  onMeasures?(measures: Measures): void;
  onStatus?(status: Status): void;
  /** Transitions may have been missed. `open` holds the starts of the actions in progress after the gap. */
  onGap?(gap: { open: Transition[] }): void;
}

export interface Subscriber extends Stream<Event> {
  /** What to give as `after` to continue behind the last event handed over. */
  readonly cursor: string | null;
  /** The start of each action in progress, as of the last event handed over. */
  readonly actions: Transition[];
  readonly status: Status | null;
  /** Seconds for which the session is not known to have streamed: up to 0.5 while all is well. */
  silence(session: string): number;
}

export interface RequestOptions {
  json?: unknown;
  body?: Blob | ArrayBuffer | ArrayBufferView | string;
  query?: Record<string, string>;
  signal?: AbortSignal;
}

export class Client {
  /** By default KINECUE_URL, the server that served this file, or http://127.0.0.1:8000; and KINECUE_TOKEN. */
  constructor(options?: { url?: string | URL; token?: string | null });
  readonly url: string;
  produce(session: string, options: ProducerOptions): Producer;
  subscribe(options?: SubscriberOptions): Subscriber;
  /** One session's live skeletons and scores. A slow viewer skips frames. */
  watch(session: string, options: LinkOptions & { onView(view: View): void }): Link;
  models(): Promise<ModelSummary[]>;
  model(name: string): Promise<ModelDetails>;
  uploadModel(name: string, file: Blob | ArrayBuffer | ArrayBufferView): Promise<ModelSummary>;
  downloadModel(name: string): Promise<Blob>;
  /** Changes settings that need no new training, such as `{ sensitivity: "strict" }`. */
  adjustModel(name: string, settings: Record<string, unknown>): Promise<ModelSummary>;
  deleteModel(name: string): Promise<void>;
  sessions(): Promise<SessionStatus[]>;
  /** Any REST call, with the token. Gives parsed JSON, a Blob for other content, or null for none. */
  request<T = unknown>(method: string, path: string, options?: RequestOptions): Promise<T>;
}

/** A name as one step of a path for `request`. */
export function segment(name: string): string;
