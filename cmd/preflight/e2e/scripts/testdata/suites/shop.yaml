openapi: 3.0.3
info: {title: Shop, version: "1"}
servers:
  - url: http://127.0.0.1:{port}/v1
    variables:
      port: {default: "8000"}
paths:
  /orders/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getOrder
      description: |
        Reads an order.
        It costs ${nothing}.
      responses:
        200: {description: The order}
    head:
      responses:
        200: {description: It exists}
  /categories:
    post:
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Category"}
      responses:
        200: {description: Done}
  /refunds:
    post:
      operationId: refund
      parameters:
        - $ref: "#/components/parameters/Key"
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              allOf:
                - type: object
                  required: [order_id]
                  properties:
                    order_id: {type: string, pattern: "^(?!x)"}
                - properties:
                    amount: {type: integer, minimum: 0, exclusiveMinimum: true, nullable: true}
      responses:
        200: {description: Done}
components:
  parameters:
    Key: {name: Idempotency-Key, in: header, schema: {type: string}}
  schemas:
    Category:
      type: object
      required: [id, name]
      properties:
        id: {type: string, readOnly: true}
        name: {type: string}
        children:
          type: array
          items: {$ref: "#/components/schemas/Category"}
