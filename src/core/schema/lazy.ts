/** Each Schema is a class of its own, and making all that Peri has would be a tenth of its start. Most runs need few. */
import type * as Schema from "effect/Schema"

/** A Schema, or a function that makes it. */
export type LazySchema<A, I = A> = Schema.Schema<A, I> | (() => Schema.Schema<A, I>)

/** Gives the function that makes the Schema the first time, and then keeps it. */
export const onDemand = <A, I>(lazy: LazySchema<A, I>): (() => Schema.Schema<A, I>) => {
  let made: Schema.Schema<A, I> | undefined
  return () => {
    made ??= "ast" in lazy ? lazy : lazy()
    return made
  }
}
