// Numbers as the page words them.

const THOUSANDS = new Intl.NumberFormat("en");

export const whole = (number) => THOUSANDS.format(number);
export const rounded = (number) => Number(number.toPrecision(3));
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const shortened = (name) => (name.length > 80 ? `${name.slice(0, 79)}…` : name);
