paths:
  /api/templates:
    get:
      operationId: listTemplates
      summary: List the gallery's templates
      x-role: user
      responses:
        "200":
          description: In the gallery's order
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Template"}}}}
  /api/workspaces/{workspace}/templates/{template}/drafts:
    post:
      operationId: useTemplate
      summary: Make a draft from a template, and the sample data that it reads if the workspace lacks that
      x-role: editor
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties:
                name: {$ref: "#/components/schemas/DraftName"}
                input: {$ref: "#/components/schemas/TemplateInput"}
      responses:
        "201":
          description: The draft
          content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}
components:
  schemas:
    TemplateInput:
      type: object
      description: One of these, to read instead of the samples. Only for a template that takes any input
      additionalProperties: false
      properties:
        topic: &name {type: string, maxLength: 200, pattern: "^[^$]+$", description: A name holds no parameter.}
        dataset: *name
        connection: *name
    Template:
      type: object
      required: [id, title, description, category, keywords, takes_any_input, text]
      properties:
        id: {type: string}
        title: {type: string}
        description: {type: string}
        category: {type: string}
        keywords: {type: string}
        needs: {type: string, description: A service without which it does not run}
        sample:
          type: object
          description: What it reads, in a topic or a file
          required: [kind, rows]
          properties: {kind: {type: string}, rows: {type: integer}, topic: {type: string}, path: {type: string}}
        takes_any_input: {type: boolean}
        text: {type: string, description: The flow}
