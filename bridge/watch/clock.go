package watch

import "time"

// farthestMillis keeps any timestamp that an AM claims from overflowing a Duration.
const farthestMillis = 10 * 365 * 24 * 3600 * 1000

// A clock tells the time since a job's start, by its AM, so that it does not
// matter how far the daemon's own clock is off.
type clock struct {
	originMillis int64
	elapsed      time.Duration
	setAt        time.Time
}

func (c *clock) set(reply *jobReply) {
	c.originMillis, c.setAt = reply.StartMillis, time.Now()
	c.elapsed = fromMillis(reply.ElapsedMillis)
}

func (c *clock) now() time.Duration { return c.elapsed + time.Since(c.setAt) }

// at converts one of the AM's timestamps.
func (c *clock) at(millis int64) time.Duration { return fromMillis(millis - c.originMillis) }

func fromMillis(millis int64) time.Duration {
	return time.Duration(min(max(millis, -farthestMillis), farthestMillis)) * time.Millisecond
}
