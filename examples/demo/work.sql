-- A few seconds of ordinary database work: insert, index, group, join, sort and search.
DROP TABLE IF EXISTS orders;
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER, note TEXT);

WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 500000)
INSERT INTO orders
SELECT n, n * 7919 % 50021, n * 104729 % 100003, printf('order %x of %d', n * 2654435761, n % 97)
FROM numbers;

CREATE INDEX by_customer ON orders (customer);
CREATE INDEX by_note ON orders (note);

SELECT 'best customer', customer, sum(cents) FROM orders GROUP BY customer ORDER BY 3 DESC LIMIT 1;

SELECT 'dearer pairs', count(*)
FROM orders AS a JOIN orders AS b USING (customer)
WHERE a.id % 4 = 0 AND a.cents > b.cents;

SELECT 'notes that match', count(*) FROM orders WHERE upper(note) GLOB '*A?C*';
