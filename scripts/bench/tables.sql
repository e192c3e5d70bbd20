-- The article's tables in DuckDB, for scripts/bench.sh. It prints the number of calls first.
CREATE TEMP TABLE blocks AS
SELECT block ->> 'type' AS type,
       coalesce(block ->> 'id', block ->> 'tool_use_id') AS id,
       block ->> 'name' AS tool,
       block ->> '$.input.command' AS command,
       length(body) AS chars,
       length(body) - length(replace(body, chr(10), '')) + 1 AS lines
FROM (
    SELECT block,
           CASE json_type(block, '$.content')
               WHEN 'ARRAY' THEN array_to_string(block ->> '$.content[*].text', chr(10))
               ELSE coalesce(block ->> 'content', block ->> 'text', block ->> 'thinking', block ->> 'input')
           END AS body
    FROM (
        SELECT unnest(json_extract(json, '$.message.content[*]')) AS block
        FROM read_ndjson_objects('data/projects/**/*.jsonl', ignore_errors = true)
        WHERE (json ->> 'type') IN ('user', 'assistant')
    )
);

CREATE TEMP TABLE calls AS
SELECT DISTINCT ON (c.id) c.tool, c.command, r.chars, r.lines
FROM blocks c LEFT JOIN (SELECT * FROM blocks WHERE type = 'tool_result') r USING (id)
WHERE c.type = 'tool_use';

SELECT count(*) FROM calls;

SELECT tool, count(*), sum(chars), sum(chars) / (SELECT sum(chars) FROM blocks)
FROM calls GROUP BY tool ORDER BY 3 DESC;

SELECT tool, regexp_matches(command, '^(cat|head|tail|less|more) ') AS cat_family, threshold,
       median(lines), count(*) FILTER (lines >= threshold), sum(chars) FILTER (lines >= threshold)
FROM calls, (VALUES (50), (100), (350)) AS thresholds (threshold)
WHERE tool IN ('Read', 'Bash') GROUP BY ALL;
