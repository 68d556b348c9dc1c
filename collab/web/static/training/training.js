export function trainingPage() {
  return [];
}
