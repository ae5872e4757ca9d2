"""Functions that make or read a timestamp, in a zone with summer time. The rows lie round its changes."""

SETUP = """
def answer(*expressions):
    texts = ['2024-03-09 23:30:00', '2024-03-10 01:59:00', '2024-11-03 00:30:00', '2023-12-31 22:00:00.5']
    texts += ['2024-03-09 02:30:00', '2024-02-10 02:30:00', '2024-11-02 01:30:00']
    try:
        spark.conf.set('spark.sql.session.timeZone', 'America/New_York')
        rows = spark.createDataFrame(list(zip(texts)), 's string').selectExpr('s', 'timestamp(s) ts')
        rows = rows.selectExpr('*', 'date(s) day', 'bigint(ts) l', 'cast(s as timestamp_ntz) ntz')
        return [tuple(row) for row in rows.selectExpr(*expressions).collect()]
    finally:
        spark.conf.unset('spark.sql.session.timeZone')
"""
MAKERS = """
ts; timestamp(day); timestamp(l); timestamp(ntz); timestamp(s || 'Z'); to_timestamp(s); to_timestamp(l)
to_timestamp(day); to_timestamp(ntz); to_timestamp_ltz(s); try_to_timestamp(s); to_timestamp(s || '+05:30')
to_timestamp(left(s, 16), 'yyyy-MM-dd HH:mm'); to_timestamp(left(s, 16) || ' +0200', 'yyyy-MM-dd HH:mm Z')
timestamp_seconds(l); timestamp_seconds(l / 2); timestamp_millis(l * 1000); timestamp_micros(l * 1000000)
from_utc_timestamp(ts, 'Asia/Tokyo'); to_utc_timestamp(ts, 'Asia/Tokyo'); from_utc_timestamp(s, 'CET')
to_utc_timestamp(s, 'CET'); date_trunc('day', ts); date_trunc('month', s); date_trunc('week', day)
date_trunc('hour', timestamp_seconds(l)); make_timestamp(2024, 7, 1, 23, 0, 0)
make_timestamp(2024, 7, 1, 23, 0, 0, 'CET'); ts + interval 1 day; ts + interval 5 hours
ts + interval 1 month; ts - interval 200 days; day + interval 26 hours; timestampadd(day, 1, ts)
timestampadd(hour, 5, ts); timestampadd(month, 1, ts); greatest(ts, day); coalesce(day, ts)
if(l > 0, timestamp_seconds(l), ts); timestamp'2024-07-01 01:00:00Z'; timestamp('2024-07-01 23:00:00')
sequence(ts, ts + interval 2 days, interval 1 day)[1]; max(ts); max(timestamp_seconds(l))
from_json(concat('{"t":"', s, '"}'), 't timestamp').t; from_csv(left(s, 19), 't timestamp').t
convert_timezone('CET', 'UTC', ntz); convert_timezone('CET', ntz); cast(ts as timestamp_ntz)
interval 30 hours + ts; ts - interval '1 02:00' day to minute; try_add(ts, interval 1 day)
timestamp(s + interval 1 day); ts + make_interval(0, 2, 0, 3, 5); ts + make_dt_interval(day(day) % 3, 1)
timestampadd(week, 1, ts); time_bucket(interval 1 hour, ts); to_timestamp_ntz(s); to_timestamp_ntz(ts)
"""
READERS = """
year(@); month(@); day(@); dayofweek(@); weekofyear(@); quarter(@); dayofyear(@); hour(@); minute(@)
second(@); extract(hour from @); date_part('day', @); to_date(@); last_day(@); date_add(@, 1); dayname(@)
add_months(@, 1); next_day(@, 'Mon'); trunc(@, 'month'); datediff(@, day); months_between(@, '2023-01-15')
date_format(@, 'yyyy-MM-dd HH:mm XXX'); @ > day; timestampdiff(hour, day, @); timestampdiff(day, day, @)
string(date_trunc('day', @)); concat(@, '!'); to_json(named_struct('t', @)); to_csv(named_struct('t', @))
"""
VALUES = ("ts", "(s || 'Z')", "ntz")
OTHERS = """
unix_timestamp(day); unix_timestamp(left(s, 19)); unix_timestamp(ntz); from_unixtime(l); string(ts - day)
from_unixtime(l, 'H XXX'); string(ts - timestamp'2024-01-01 00:00:00'); ts = s; ts = ntz; current_timezone()
current_date() = date(current_timestamp()); hour(now()) = int(date_format(now(), 'H')); hour(day)
hour(localtimestamp()) = hour(now()); string(array(ts)); bigint(timestamp('2024-03-10 02:30:00'))
bigint(timestamp('2024-11-03 01:30:00')); string(window(ts, '1 day').start)
"""


def listed(text):
    return [each for line in text.strip().splitlines() for each in line.split("; ")]


SELECTED = [
    *([f"string({each})", f"hour({each})", f"date({each})"] for each in listed(MAKERS)),
    *([each.replace("@", value)] for each in listed(READERS) for value in VALUES),
    *([each] for each in listed(OTHERS)),
]
CASES = {each[0]: f"answer(*{each})" for each in SELECTED}
