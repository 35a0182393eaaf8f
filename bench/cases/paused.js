export async function paused() {
  return [];
}
