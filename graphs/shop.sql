-- The example shop. Amounts are in cents.

CREATE TABLE customers (
  id            INTEGER PRIMARY KEY,
  account_days  INTEGER NOT NULL,
  chargebacks   INTEGER NOT NULL
) STRICT;

CREATE TABLE policies (
  category  TEXT PRIMARY KEY,
  policy    TEXT NOT NULL
) STRICT;

CREATE TABLE orders (
  id        TEXT PRIMARY KEY,
  customer  INTEGER NOT NULL REFERENCES customers,
  category  TEXT NOT NULL REFERENCES policies,
  amount    INTEGER NOT NULL CHECK (amount > 0),
  status    TEXT NOT NULL CHECK (status IN ('paid', 'refunded'))
) STRICT;

CREATE TABLE refunds (
  id               INTEGER PRIMARY KEY,
  order_id         TEXT NOT NULL UNIQUE REFERENCES orders,
  amount           INTEGER NOT NULL,
  reason           TEXT NOT NULL,
  idempotency_key  TEXT NOT NULL UNIQUE
) STRICT;

-- From 0 to 100: chargebacks weigh most, then a new account, then the amount.
CREATE VIEW order_risk AS
SELECT orders.id AS order_id,
       min(100, 30 * chargebacks + 20 * (account_days < 30) + amount / 2500 + 5) AS score,
       policy
FROM orders
JOIN customers ON customers.id = orders.customer
JOIN policies USING (category);

INSERT INTO customers VALUES (1, 900, 0), (2, 240, 0), (3, 12, 1);

INSERT INTO policies VALUES
  ('home',        'Home goods are refunded if they arrive damaged or do not fit.'),
  ('electronics', 'Electronics are refunded if they are faulty or never arrive.');

INSERT INTO orders VALUES
  ('A-1001', 1, 'home',         2499, 'paid'),
  ('A-1002', 2, 'home',         5900, 'paid'),
  ('A-1003', 3, 'electronics', 74900, 'paid'),
  ('A-1004', 1, 'home',         1800, 'refunded');

INSERT INTO refunds VALUES (1, 'A-1004', 1800, 'The shelf did not fit.', 'seed');
