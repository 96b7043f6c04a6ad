"""Belpaeme's agents, their games, and teaching one."""
