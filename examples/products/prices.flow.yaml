# Products from dearest to cheapest, with a doubled price, in Data Factory's expressions.
#
#   penstock generate products -o products.csv
#   penstock run prices.flow.yaml -p source=products.csv -p target=out
penstock: 1
parameters: {source: {}, target: {}}
settings: {expressions: dataflow}
inputs:
  products: {type: file, path: "${source}"}
steps:
  casting:
    type: derive
    from: products
    columns:
      product_id: toInteger(product_id)
      price: toFloat(price)
  renamed:
    type: select
    from: casting
    columns: {prodID: product_id, category: category, brand: brand, model: model, size: size, price: price}
  doubled:
    type: derive
    from: renamed
    columns:
      doublePrice: multiply(price, 2)
  sorted: {type: sort, from: doubled, by: [price desc]}
outputs:
  sink: {type: file, from: sorted, path: "${target}/Product.csv"}
