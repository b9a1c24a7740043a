-- One set of made-up records, from which each source layout is written. A value is a hash of its
-- row's number, so the same size gives the same records.
-- Variables: persons, readings, tests (distinct measurements), drugs (distinct drugs).
CREATE MACRO pick(i, salt, n) AS (hash(i * 31 + salt) % n::UBIGINT)::BIGINT;
CREATE MACRO visit_start(v) AS
    TIMESTAMP '2010-01-01 08:00:00' + to_days((v % 10 * 120 + pick(v // 10, 1, 900))::INTEGER);
CREATE MACRO moment(i, v) AS visit_start(v) + to_seconds(1 + pick(i, 2, 50000));

CREATE VIEW people AS
SELECT i AS person, DATE '1930-01-01' + pick(i, 3, 21000)::INTEGER AS birth,
       pick(i, 4, 2) = 0 AS male, 1 + pick(i, 5, 3) AS race
FROM range(getvariable('persons')) AS t(i);

CREATE VIEW visits AS
SELECT i AS visit, i // 10 AS person, visit_start(i) AS start,
       visit_start(i) + INTERVAL 2 DAY AS finish
FROM range(getvariable('persons') * 10) AS t(i);

CREATE VIEW readings AS
SELECT i AS id, i * getvariable('persons') * 10 // getvariable('readings') AS visit,
       visit // 10 AS person, moment(i, visit) AS time, pick(i, 6, getvariable('tests')) AS test,
       (test * 10 + pick(i, 7, 5000)) / 100 AS value
FROM range(getvariable('readings')) AS t(i);

-- Of the categories 200 to 449, 250 is diabetes and 428 heart failure.
CREATE VIEW diagnoses AS
SELECT i AS id, i // 2 AS visit, visit // 10 AS person,
       visit_start(visit) + to_seconds(60 + i % 2) AS time,
       CASE pick(i, 8, 25) WHEN 0 THEN 250 WHEN 1 THEN 428 ELSE 200 + pick(i, 9, 250) END AS category
FROM range(getvariable('persons') * 20) AS t(i);

CREATE VIEW prescriptions AS
SELECT i AS id, i // 2 AS visit, visit // 10 AS person, moment(i, visit) AS time,
       pick(i, 10, getvariable('drugs')) AS drug
FROM range(getvariable('persons') * 20) AS t(i);
