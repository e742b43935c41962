#   penstock generate products -o products.csv
#   penstock run prices.flow.yaml -p source=products.csv -p target=out
penstock: 1
label: Product data flow
description: Casts, renames and sorts a price list into one CSV file, in Data Factory's expressions.
parameters: {source: {}, target: {}}
settings: {expressions: dataflow}
inputs:
  products: {type: file, label: Products, path: "${source}"}
steps:
  casting:
    type: derive
    label: Cast the types
    from: products
    columns:
      product_id: toInteger(product_id)
      price: toFloat(price)
  renamed:
    type: select
    label: Choose columns
    from: casting
    columns: {prodID: product_id, category: category, brand: brand, model: model, size: size, price: price}
  doubled:
    type: derive
    label: Double the price
    from: renamed
    columns:
      doublePrice: multiply(price, 2)
  sorted: {type: sort, label: Dearest first, from: doubled, by: [price desc]}
outputs:
  sink: {type: file, label: Price list, from: sorted, path: "${target}/Product.csv"}
layout:
  products: [0, 0]
  casting: [288, 0]
  renamed: [576, 0]
  doubled: [864, 0]
  sorted: [1152, 0]
  sink: [1440, 0]
