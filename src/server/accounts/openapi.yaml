paths:
  /api/login:
    post:
      operationId: logIn
      summary: Log in with a password or a link's code. Sets the session's cookie
      security: []
      x-max-body: 8192
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                user: {type: string, maxLength: 200}
                password: {type: string}
                code: {type: string}
      responses:
        "200": &account
          description: Who is logged in
          content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}
  /api/logout:
    post:
      operationId: logOut
      summary: Revoke the session or token that makes this call
      x-role: user
      responses: {"204": &done {description: Done}}
  /api/account:
    get:
      operationId: getAccount
      summary: Tell who calls, and their workspaces
      x-role: user
      responses: {"200": *account}
  /api/account/password:
    put:
      operationId: setPassword
      summary: Set one's own password, which ends one's other sessions
      x-role: account
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [password]
              properties:
                password: {$ref: "#/components/schemas/Password"}
                current_password: {type: string, maxLength: 1000}
      responses: {"204": *done}
  /api/account/tokens:
    get:
      operationId: listTokens
      summary: List one's own API tokens
      x-role: account
      responses:
        "200":
          description: The tokens, without their secrets
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Token"}}}}
    post:
      operationId: createToken
      summary: Make an API token, for one workspace and role or for all that its user may do
      x-role: account
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, minLength: 1, maxLength: 200}
                workspace: {type: string}
                role: {$ref: "#/components/schemas/Role"}
                days: {type: integer, minimum: 1, maximum: 3650, description: How long it lasts. By default until it is revoked.}
      responses:
        "201":
          description: The token. Its secret is never shown again
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Token"
                  - {type: object, required: [secret], properties: {secret: {type: string}}}
  /api/account/tokens/{token}:
    delete:
      operationId: revokeToken
      summary: Revoke one of one's own tokens
      x-role: account
      responses: {"204": *done}
  /api/users:
    get:
      operationId: listUsers
      summary: List the server's users
      x-role: owner
      responses:
        "200":
          description: The users
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/User"}}}}
    post:
      operationId: createUser
      summary: Add a user. One with no password gets a link to log in with
      x-role: owner
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name:
                  type: string
                  maxLength: 200
                  pattern: "^[A-Za-z0-9][A-Za-z0-9_.@+-]*$"
                  description: A name starts with a letter or digit, and has only those and _ . @ + -
                password: {$ref: "#/components/schemas/Password"}
                is_owner: {type: boolean}
      responses:
        "201":
          description: The user
          content:
            application/json:
              schema:
                type: object
                required: [name, link]
                properties: {name: {type: string}, link: {type: [string, "null"]}}
  /api/users/{user}:
    patch:
      operationId: changeUser
      summary: Make a user an owner of the server, or no longer one
      x-role: owner
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [is_owner], properties: {is_owner: {type: boolean}}}
      responses: {"204": *done}
    delete:
      operationId: deleteUser
      summary: Delete a user, with their sessions and tokens
      x-role: owner
      responses: {"204": *done}
  /api/users/{user}/link:
    post:
      operationId: createLoginLink
      summary: Make a link that logs a user in once, within a day, and lets them set a new password
      x-role: owner
      responses:
        "201":
          description: The link
          content: {application/json: {schema: {type: object, required: [link], properties: {link: {type: string}}}}}
  /api/workspaces:
    post:
      operationId: createWorkspace
      summary: Make a workspace
      x-role: owner
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name:
                  type: string
                  maxLength: 63
                  pattern: "^[a-z0-9][a-z0-9-]*$"
                  description: A name has small letters, digits and hyphens, and does not start with a hyphen.
      responses:
        "201": &workspace
          description: The workspace
          content: {application/json: {schema: {$ref: "#/components/schemas/Workspace"}}}
  /api/workspaces/{workspace}:
    get:
      operationId: getWorkspace
      summary: Tell which folders a workspace's flows may reach
      x-role: viewer
      responses: {"200": *workspace}
    delete:
      operationId: deleteWorkspace
      summary: Delete a workspace with its drafts, jobs, hub and own files
      x-role: owner
      responses: {"204": *done}
  /api/workspaces/{workspace}/allowed-folders:
    put:
      operationId: setAllowedFolders
      summary: Set the folders that a workspace's flows may read and write, beside its own
      x-role: owner
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [folders]
              properties: {folders: {type: array, maxItems: 100, items: {type: string, maxLength: 4096}}}
      responses: {"200": *workspace}
  /api/workspaces/{workspace}/members:
    get:
      operationId: listMembers
      summary: List a workspace's members. Owners of the server are its admins without being listed
      x-role: viewer
      responses:
        "200":
          description: The members
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Member"}}}}
  /api/workspaces/{workspace}/members/{user}:
    put:
      operationId: setMember
      summary: Give a user a role in a workspace
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [role], properties: {role: {$ref: "#/components/schemas/Role"}}}
      responses: {"204": *done}
    delete:
      operationId: removeMember
      summary: Take a user's role in a workspace away
      x-role: admin
      responses: {"204": *done}
components:
  schemas:
    Role: {type: string, enum: [viewer, editor, admin]}
    Password: {type: string, minLength: 10, maxLength: 1000}
    Account:
      type: object
      required: [name, is_owner, has_password, needs_current_password, workspaces]
      properties:
        name: {type: string}
        is_owner: {type: boolean}
        has_password: {type: boolean}
        needs_current_password: {type: boolean, description: To set a new one. Not after logging in by link.}
        workspaces:
          type: array
          items:
            type: object
            required: [name, role]
            properties: {name: {type: string}, role: {$ref: "#/components/schemas/Role"}}
    Token:
      type: object
      required: [id, name, workspace, role, created, expires]
      properties:
        id: {type: string}
        name: {type: string}
        workspace: {type: [string, "null"]}
        role: {anyOf: [{$ref: "#/components/schemas/Role"}, {type: "null"}]}
        created: {type: string, format: date-time}
        expires: {type: [string, "null"], format: date-time}
    User:
      type: object
      required: [name, is_owner, has_password, created]
      properties:
        name: {type: string}
        is_owner: {type: boolean}
        has_password: {type: boolean}
        created: {type: string, format: date-time}
    Member:
      type: object
      required: [user, role]
      properties: {user: {type: string}, role: {$ref: "#/components/schemas/Role"}}
    Workspace:
      type: object
      required: [name, files_folder, allowed_folders]
      properties:
        name: {type: string}
        files_folder: {type: string, description: Where its flows' relative paths start.}
        allowed_folders: {type: array, items: {type: string}}
