shop:
  target: dev
  outputs:
    dev: {type: postgres, dbname: shop, schema: marts}
    prod: {type: postgres, dbname: shop, schema: live}
