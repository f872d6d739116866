// What the user chose that concerns only this browser, such as the countdown. It survives a reload.

const keyOf = (name) => `kinecue-${name}`;

export const recall = (name) => localStorage.getItem(keyOf(name));
export const remember = (name, value) => localStorage.setItem(keyOf(name), value);
