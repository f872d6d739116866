// Cues that can be told apart from across a room: pitches in hertz, and how long each lasts.

const CUES = {
  tick: [[660], 0.1],
  go: [[1320], 0.35],
  saved: [[880, 1175], 0.12],
  finished: [[784, 988, 1175, 1568], 0.12],
  failed: [[330, 220], 0.25],
};

let audio;

export function play(cue) {
  const [pitches, length] = CUES[cue];
  audio ??= new AudioContext();
  pitches.forEach((frequency, index) => {
    const start = audio.currentTime + index * length;
    const [tone, volume] = [
      new OscillatorNode(audio, { type: "triangle", frequency }),
      new GainNode(audio, { gain: 0 }),
    ];
    volume.gain.setTargetAtTime(0.7, start, 0.004).setTargetAtTime(0, start + 0.8 * length, 0.015);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + length + 0.1);
  });
}
