export function policiesPage() {
  return [];
}
