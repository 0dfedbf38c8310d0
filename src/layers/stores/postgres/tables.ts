/**
 * The store's tables. Postgres takes neither NUL nor half a surrogate pair as text, and `jsonb` refuses even their
 * escapes. So entries are JSON kept as text, and every other string is escaped as JSON would escape it.
 */
import { jsonOrNothing } from "../../text/json.ts"

export const escaped = (text: string): string => JSON.stringify(text).slice(1, -1)

/** Damaged text is given as it is. */
export const unescaped = (text: string): string => {
  const value = jsonOrNothing(`"${text}"`)
  return typeof value === "string" ? value : text
}

/** `write_id` names the write that made a row, so that one whose answer was lost can tell that it went through. */
const VERSION_1 = `
  CREATE TABLE peri_threads (
    id text PRIMARY KEY, cwd text NOT NULL, parent_id text, title text NOT NULL,
    created_at double precision NOT NULL, updated_at timestamptz NOT NULL,
    length integer NOT NULL, write_id uuid NOT NULL
  );
  CREATE INDEX peri_threads_by_folder ON peri_threads USING hash (cwd);
  CREATE INDEX peri_threads_by_parent ON peri_threads (parent_id);
  CREATE TABLE peri_entries (
    thread text NOT NULL REFERENCES peri_threads ON DELETE CASCADE, seq integer NOT NULL,
    body text NOT NULL, write_id uuid NOT NULL, PRIMARY KEY (thread, seq)
  );
  CREATE SEQUENCE peri_epochs;
  CREATE TABLE peri_leases (
    thread text PRIMARY KEY, epoch bigint NOT NULL, renewed_at timestamptz NOT NULL,
    host text NOT NULL, pid integer NOT NULL, began text NOT NULL, instance uuid NOT NULL
  )`

export const MIGRATIONS: ReadonlyArray<string> = [VERSION_1]
