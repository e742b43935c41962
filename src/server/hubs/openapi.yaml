paths:
  /api/workspaces/{workspace}/topics:
    get:
      operationId: listTopics
      summary: List the topics of the workspace's hub
      x-role: viewer
      responses:
        "200":
          description: The topics, by name
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Topic"}}
    post:
      operationId: createTopic
      summary: Create a topic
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
                name: {type: string}
                partitions: {type: integer, default: 1, description: From 1 to 64}
                retention: {type: string, description: A duration or `none`. By default `7d`}
                max_size: {type: string, description: "Of each partition: a size, or by default `none`"}
      responses:
        "201":
          description: The new topic
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Topic"}
  /api/workspaces/{workspace}/topics/{topic}:
    get:
      operationId: getTopic
      summary: Show a topic's partitions and groups
      x-role: viewer
      responses:
        "200":
          description: The topic
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Topic"}
    patch:
      operationId: alterTopic
      summary: Change what a topic keeps
      x-role: editor
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                retention: {type: string, description: A duration or `none`}
                max_size: {type: string, description: "Of each partition: a size or `none`"}
      responses:
        "200":
          description: The topic
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Topic"}
    delete:
      operationId: deleteTopic
      summary: Delete a topic with its messages, groups, keys and generators
      x-role: editor
      responses:
        "204": {description: Deleted}
  /api/workspaces/{workspace}/topics/{topic}/groups:
    post:
      operationId: createGroup
      summary: Create a consumer group at the oldest message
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
                name: {type: string}
      responses:
        "201":
          description: The topic with its new group
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Topic"}
  /api/workspaces/{workspace}/topics/{topic}/groups/{group}:
    delete:
      operationId: deleteGroup
      summary: Forget a consumer group
      x-role: editor
      responses:
        "204": {description: Deleted}
  /api/workspaces/{workspace}/topics/{topic}/messages:
    get:
      operationId: listMessages
      summary: Read a topic's newest messages
      x-role: editor
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        "200":
          description: Newest first. Fewer than asked for if they would pass 8 MiB
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/TopicMessage"}}
  /api/workspaces/{workspace}/topics/{topic}/events:
    post:
      operationId: sendEvents
      summary: Send events to a topic
      description: >-
        The body is one JSON object, an array of objects, or JSON Lines, whatever its content type says. All events
        go to one partition, in order, or none does. The answer comes once they are on disk.
      x-role: sender
      x-max-body: 8388608
      parameters:
        - {name: key, in: query, description: Events with the same key share a partition, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/x-ndjson:
            schema: {type: string}
      responses:
        "200":
          description: The events are durable
          content:
            application/json:
              schema:
                type: object
                required: [events, partition, first_offset]
                properties:
                  events: {type: integer}
                  partition: {type: integer}
                  first_offset: {type: integer}
  /api/workspaces/{workspace}/topics/{topic}/keys:
    get:
      operationId: listSendKeys
      summary: List a topic's send-only keys
      x-role: editor
      responses:
        "200":
          description: The keys, without their secrets
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/SendKey"}}
    post:
      operationId: createSendKey
      summary: Create a key that can only send events to this topic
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
                name: {type: string, minLength: 1, maxLength: 100}
      responses:
        "201":
          description: The key. Its secret is never shown again
          content:
            application/json:
              schema:
                type: object
                required: [id, name, created, secret]
                properties:
                  id: {type: string}
                  name: {type: string}
                  created: {type: string}
                  secret: {type: string}
  /api/workspaces/{workspace}/topics/{topic}/keys/{key}:
    delete:
      operationId: revokeSendKey
      summary: Revoke a send-only key
      x-role: editor
      responses:
        "204": {description: Revoked}
  /api/workspaces/{workspace}/generators:
    get:
      operationId: listGenerators
      summary: List the generators of sample events
      x-role: viewer
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Generator"}}
    post:
      operationId: startGenerator
      summary: Start sending sample events to a topic, which is created if need be
      x-role: editor
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [topic, kind, rate]
              additionalProperties: false
              properties:
                topic: {type: string}
                kind: {$ref: "#/components/schemas/SampleKind"}
                rate: {type: number, description: Records in each `per`}
                per: {type: string, enum: [second, hour], default: second}
                fraud_share: {type: number, minimum: 0, maximum: 1, default: 0.2, description: Of calls}
                duration: {type: string, description: "As in `2h`. Without one, it runs until it is stopped"}
      responses:
        "201":
          description: The running generator
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Generator"}
  /api/workspaces/{workspace}/generators/{generator}:
    delete:
      operationId: stopGenerator
      summary: Stop a generator and take it off the list
      x-role: editor
      responses:
        "204": {description: It sends no more}
components:
  schemas:
    Topic:
      type: object
      required: [topic, messages, bytes, retention, max_size, partitions, groups]
      properties:
        topic: {type: string, description: Its name}
        messages: {type: integer}
        bytes: {type: integer}
        retention: {type: [string, "null"]}
        max_size: {type: [integer, "null"], description: Bytes of each partition}
        partitions:
          type: array
          items:
            type: object
            required: [partition, first_offset, end_offset, bytes, last_append]
            properties:
              partition: {type: integer}
              first_offset: {type: integer}
              end_offset: {type: integer}
              bytes: {type: integer}
              last_append: {type: [string, "null"]}
        groups:
          type: array
          items:
            type: object
            required: [group, lag, lost, committed, offsets, lags]
            properties:
              group: {type: string}
              lag: {type: integer, description: Messages that it has not safely read}
              lost: {type: integer, description: Messages that retention removed before it read them}
              committed: {type: [string, "null"]}
              offsets: {type: array, items: {type: integer}}
              lags: {type: array, items: {type: integer}}
    TopicMessage:
      type: object
      required: [partition, offset, time, key, headers, value, is_binary]
      properties:
        partition: {type: integer}
        offset: {type: integer}
        time: {type: string, description: When it was appended}
        key: {type: [string, "null"]}
        headers: {type: object, additionalProperties: {type: [string, "null"]}}
        value: {type: [string, "null"]}
        is_binary: {type: boolean, description: "The value is not UTF-8, so it is in Base64"}
    SendKey:
      type: object
      required: [id, name, created]
      properties:
        id: {type: string}
        name: {type: string}
        created: {type: string}
    SampleKind:
      type: string
      enum: [calls, tolls, taxi, products, syslog]
    Generator:
      type: object
      required: [id, topic, kind, rate, per, fraud_share, started, ends, status, error]
      properties:
        id: {type: string}
        topic: {type: string}
        kind: {$ref: "#/components/schemas/SampleKind"}
        rate: {type: number}
        per: {type: string, enum: [second, hour]}
        fraud_share: {type: number}
        started: {type: string}
        ends: {type: [string, "null"]}
        status: {type: string, enum: [running, finished, failed]}
        error: {type: [string, "null"]}
