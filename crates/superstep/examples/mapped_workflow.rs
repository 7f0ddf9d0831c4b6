//! A workflow whose nodes keep their own types, and are joined field by field.
//!
//! Misspell a field or leave one out, and `compile` says which.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use superstep::prelude::*;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Order {
    sku: String,
    country: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Quote {
    price: u32,
    shipping: u32,
    currency: String,
}

async fn price(sku: String) -> Result<u32> {
    Ok(if sku.starts_with("PRO") { 9900 } else { 2500 })
}

async fn shipping(country: String) -> Result<u32> {
    Ok(if country == "DE" { 0 } else { 700 })
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut g = Graph::<Order, Quote>::workflow("quote");
    let (order, quote) = (g.start(), g.end());
    let (price, shipping) = (g.add("price", price), g.add("shipping", shipping));
    g.link(order, price).from("sku");
    g.link(order, shipping).from("country");
    g.link(price, quote).to("price");
    g.link(shipping, quote).to("shipping");
    g.fill(quote, "currency", "EUR");

    println!(
        "{:?}",
        g.compile()?.invoke(Order { sku: "PRO-1".into(), country: "FR".into() }).await?
    );
    Ok(())
}
