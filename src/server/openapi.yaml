# The build adds each area's paths and schemas to this.
openapi: 3.1.0
info:
  title: Penstock
  version: "1"
  description: >-
    Each operation's x-role says who may call it: a viewer, editor or admin of the workspace in its path; a sender,
    which is an editor or a send-only key for the topic; any user; account, which is a user whose credential is not
    limited to a workspace; or an owner of the server. A body may have 1 MiB, or x-max-body bytes.
security:
  - token: []
paths: {}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "An API token. A browser has the cookie that logging in sets."}
  schemas:
    Refusal:
      type: object
      required: [message, hint]
      properties:
        message: {type: string}
        hint: {type: string, description: "The likely fix, or empty."}
