/** Checks values against a JSON Schema that a user or a script supplied. */
import { Ajv } from "ajv"
import { Ajv2019 } from "ajv/dist/2019.js"
import { Ajv2020 } from "ajv/dist/2020.js"

/** Throws if the schema itself is invalid. The function returned gives the problems with a value, if any. */
export const compile = (schema: Readonly<Record<string, unknown>>): ((value: unknown) => string | undefined) => {
  const dialect = String(schema.$schema)
  const Validator = dialect.includes("2020-12") ? Ajv2020 : dialect.includes("2019-09") ? Ajv2019 : Ajv
  const ajv = new Validator({ allErrors: true, strict: false, validateFormats: false, logger: false })
  const validate = ajv.compile(schema)
  return (value) => (validate(value) ? undefined : ajv.errorsText(validate.errors?.slice(0, 10), { dataVar: "result" }))
}
