/**
 * As much of `Headers` as the model SDKs use. The first use of the global one loads all of Node's fetch, which costs
 * 40 ms and 10 MB, so the bundler gives them this in its place. `node:http` checks names and values.
 */
export class Headers {
  readonly #values = new Map<string, string>()

  constructor(given: Iterable<readonly [string, string]> | Readonly<Record<string, string>> = []) {
    for (const [name, value] of Symbol.iterator in given ? given : Object.entries(given)) this.append(name, value)
  }

  get(name: string): string | null {
    return this.#values.get(name.toLowerCase()) ?? null
  }
  has(name: string): boolean {
    return this.#values.has(name.toLowerCase())
  }
  set(name: string, value: string): void {
    this.#values.set(name.toLowerCase(), String(value).trim())
  }
  append(name: string, value: string): void {
    this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value)
  }
  delete(name: string): void {
    this.#values.delete(name.toLowerCase())
  }
  forEach(visit: (value: string, name: string) => void): void {
    this.#values.forEach(visit)
  }
  keys() {
    return this.#values.keys()
  }
  entries() {
    return this.#values.entries()
  }
  [Symbol.iterator]() {
    return this.entries()
  }
}
