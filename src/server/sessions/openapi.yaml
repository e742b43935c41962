paths:
  /api/workspaces/{workspace}/drafts/{draft}/session:
    get:
      operationId: getSession
      summary: The state of a draft's test session
      x-role: viewer
      responses:
        "200":
          description: Its stages and queues, if it is active
          content: {application/json: {schema: {$ref: "#/components/schemas/TestSession"}}}
    post:
      operationId: startSession
      summary: Start a test session of the saved draft, with all stages stopped, unless it has one
      x-role: editor
      responses:
        "200":
          description: The session
          content: {application/json: {schema: {$ref: "#/components/schemas/TestSession"}}}
    delete:
      operationId: endSession
      summary: End a draft's test session, and drop its queues
      x-role: editor
      responses:
        "204": {description: There is no session now}
  /api/workspaces/{workspace}/drafts/{draft}/session/stages:
    post:
      operationId: switchSessionStages
      summary: Start or stop stages of a test session
      x-role: editor
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [running]
              additionalProperties: false
              properties:
                running: {type: boolean}
                stages: {type: array, items: {type: string}, description: All of them if left out}
      responses:
        "200":
          description: The session
          content: {application/json: {schema: {$ref: "#/components/schemas/TestSession"}}}
  /api/workspaces/{workspace}/drafts/{draft}/session/queue:
    get:
      operationId: listSessionQueue
      summary: The rows that wait on a connection, oldest first
      x-role: editor
      parameters:
        - {name: from, in: query, required: true, schema: {type: string}, description: STAGE or STAGE.OUTPUT}
        - {name: to, in: query, required: true, schema: {type: string}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: reveal, in: query, schema: {type: boolean, default: false}, description: Show rows that are ahead of a mask}
      responses:
        "200":
          description: A page of the queue
          content: {application/json: {schema: {$ref: "#/components/schemas/QueueListing"}}}
    delete:
      operationId: emptySessionQueue
      summary: Drop the rows that wait on a connection
      x-role: editor
      parameters:
        - {name: from, in: query, required: true, schema: {type: string}, description: STAGE or STAGE.OUTPUT}
        - {name: to, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: The session
          content: {application/json: {schema: {$ref: "#/components/schemas/TestSession"}}}
components:
  schemas:
    TestSession:
      type: object
      required: [active, stages, queues]
      properties:
        active: {type: boolean}
        started: {type: string, format: date-time}
        started_by: {type: string}
        ended_because: {type: string, description: "Why the last session ended, if nobody asked it to"}
        stages: {type: array, items: {$ref: "#/components/schemas/SessionStage"}}
        queues: {type: array, items: {$ref: "#/components/schemas/SessionQueue"}}
        problem: {$ref: "#/components/schemas/SessionProblem"}
    SessionStage:
      type: object
      required: [name, running, state, rows_in, rows_out, rows_rejected, problems]
      properties:
        name: {type: string}
        running: {type: boolean, description: Its switch is on}
        state:
          type: string
          enum: [stopped, running, held_back, finished, failed, invalid]
          description: A stage is held back while a queue that it feeds is full, and invalid while it has an authoring error
        rows_in: {type: integer}
        rows_out: {type: integer}
        rows_rejected: {type: integer}
        problems: {type: array, items: {$ref: "#/components/schemas/SessionProblem"}}
    SessionProblem:
      type: object
      required: [level, message]
      properties:
        level: {type: string, enum: [warning, error]}
        message: {type: string}
        hint: {type: string}
        count: {type: integer, description: Of rows rejected for this reason}
    SessionQueue:
      type: object
      required: [from, to, rows, bytes, full]
      properties:
        from: {type: string, description: "STAGE or STAGE.OUTPUT, as the flow spells it"}
        to: {type: string}
        rows: {type: integer}
        bytes: {type: integer}
        full: {type: boolean}
    QueueListing:
      type: object
      required: [total, withheld, rows]
      properties:
        total: {type: integer}
        withheld: {type: boolean, description: "The rows are ahead of a mask, and are listed only with `reveal`"}
        rows: {type: array, items: {$ref: "#/components/schemas/QueuedRow"}}
    QueuedRow:
      type: object
      required: [number, bytes, time, row, attributes]
      properties:
        number: {type: integer, description: "Among all the rows that have entered the queue, from 1"}
        bytes: {type: integer}
        time: {type: string, format: date-time}
        row: {type: string, description: JSON text}
        attributes: {type: string, description: JSON text of an object}
