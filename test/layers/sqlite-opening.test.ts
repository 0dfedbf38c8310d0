/** Several processes may meet a new SQLite store at the same moment. */
import { spawn } from "node:child_process"
import { once } from "node:events"
import { expect, it, onTestFinished } from "vitest"
import { prepare } from "../../src/layers/stores/sqlite/database.ts"
import * as Driver from "../../src/layers/stores/sqlite/driver.ts"
import { scratch } from "../support/scratch.ts"

const open = async (path) => {
  const db = await Driver.open(path)
  onTestFinished(db.close)
  return db
}

const stateOf = (db) => ({ ...db.all("PRAGMA user_version")[0], ...db.all("PRAGMA journal_mode")[0] })
const READY = { user_version: 1, journal_mode: "wal" }

it("opens a new store that another process fills after the first look at it", async () => {
  const path = scratch().path("store")
  const [own, rival] = [await open(path), await open(path)]
  const all = (sql) => {
    const rows = own.all(sql)
    prepare(rival, path)
    rival.exec("CREATE TABLE IF NOT EXISTS leases_v2 (thread)")
    return rows
  }
  prepare({ ...own, all }, path)
  expect(stateOf(own)).toEqual(READY)
})

it("waits for another process that has begun to write a new store", async () => {
  const path = scratch().path("store")
  const holdLock = `const db = new (require("libsql"))(process.argv[1])
    db.exec("PRAGMA busy_timeout = 15000; BEGIN IMMEDIATE")
    console.log("locked")
    setTimeout(() => db.exec("ROLLBACK"), 500)`
  const own = await open(path)
  const rival = spawn(process.execPath, ["-e", holdLock, path], { env: {} })
  const exited = once(rival, "exit")
  await once(rival.stdout, "data")
  prepare(own, path)
  expect(stateOf(own)).toEqual(READY)
  await exited
})

it("leaves another program's database as it is", async () => {
  const path = scratch().path("store")
  const db = await open(path)
  db.exec("CREATE TABLE invoices (total)")
  expect(() => prepare(db, path)).toThrow("another program's database")
  expect(stateOf(db)).toEqual({ user_version: 0, journal_mode: "delete" })
})
