/** Whole-text match where `*` is any run of characters. Takes each piece at its first place, so never backtracks. */
export function matchesGlob(glob: string, text: string): boolean {
  let star = glob.indexOf("*");
  if (star === -1) return glob === text;
  if (!text.startsWith(glob.slice(0, star))) return false;
  let position = star;
  for (let next = glob.indexOf("*", star + 1); next !== -1; next = glob.indexOf("*", star + 1)) {
    const found = text.indexOf(glob.slice(star + 1, next), position);
    if (found === -1) return false;
    position = found + next - star - 1;
    star = next;
  }
  const tail = glob.slice(star + 1);
  return text.length - tail.length >= position && text.endsWith(tail);
}

/** Whether some text matches both. With a star in each, only what precedes the first and follows the last counts. */
export function globsOverlap(left: string, right: string): boolean {
  if (!left.includes("*")) return matchesGlob(right, left);
  if (!right.includes("*")) return matchesGlob(left, right);
  return (
    (head(left).startsWith(head(right)) || head(right).startsWith(head(left))) &&
    (tail(left).endsWith(tail(right)) || tail(right).endsWith(tail(left)))
  );
}

function head(glob: string): string {
  return glob.slice(0, glob.indexOf("*"));
}

function tail(glob: string): string {
  return glob.slice(glob.lastIndexOf("*") + 1);
}
