export function trialsPage() {
  return [];
}
