paths:
  /api/workspaces/{workspace}/drafts:
    get:
      operationId: listDrafts
      summary: List the drafts, last changed first
      x-role: viewer
      responses:
        "200":
          description: The drafts, without their text
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/DraftSummary"}}}}
    post:
      operationId: createDraft
      summary: Make a draft, empty or from a flow file's text. A name that is taken gets a number
      x-role: editor
      x-max-body: 16777216
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {$ref: "#/components/schemas/DraftName"}
                text: {$ref: "#/components/schemas/DraftText"}
      responses:
        "201": &draft
          description: The draft
          content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}
  /api/workspaces/{workspace}/drafts/{draft}:
    get:
      operationId: getDraft
      summary: Read a draft
      x-role: viewer
      responses: {"200": *draft}
    put:
      operationId: saveDraft
      summary: Save a draft's text. Answers 409 if it has been saved since the given revision
      x-role: editor
      x-max-body: 16777216
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text, revision]
              properties:
                text: {$ref: "#/components/schemas/DraftText"}
                revision: {type: integer, description: The one that this text was made from.}
      responses: {"200": *draft}
    patch:
      operationId: renameDraft
      summary: Rename a draft. Its revision stays
      x-role: editor
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {$ref: "#/components/schemas/DraftName"}}}
      responses: {"200": *draft}
    delete:
      operationId: deleteDraft
      summary: Delete a draft, with its job and test session
      x-role: editor
      responses: {"204": {description: It is gone}}
  /api/workspaces/{workspace}/drafts/{draft}/duplicate:
    post:
      operationId: duplicateDraft
      summary: Copy a draft's text into a new one
      x-role: editor
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {name: {$ref: "#/components/schemas/DraftName"}}}
      responses: {"201": *draft}
  /api/workspaces/{workspace}/drafts/{draft}/export:
    get:
      operationId: exportDraft
      summary: Download a draft as a flow file
      x-role: viewer
      responses:
        "200":
          description: The YAML text
          content: {application/octet-stream: {schema: {type: string}}}
components:
  schemas:
    DraftName: {type: string, minLength: 1, maxLength: 200}
    DraftText: {type: string, maxLength: 8388608}
    DraftSummary:
      type: object
      required: [id, name, revision, created, updated, updated_by]
      properties:
        id: {type: string}
        name: {type: string}
        revision: {type: integer}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
        updated_by: {type: string}
    Draft:
      allOf:
        - $ref: "#/components/schemas/DraftSummary"
        - {type: object, required: [text], properties: {text: {type: string}}}
