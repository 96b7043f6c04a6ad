"""A running study: enrolment, identity and the order of requests. It knows no one template."""
