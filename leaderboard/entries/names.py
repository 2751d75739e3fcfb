from leaderboard.entries.values import slug as slug
from leaderboard.entries.values import web_address as web_address
