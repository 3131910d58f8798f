"""Short games, as a controller in Python plays far more slowly than the simulator. The study gives them seeds."""

from kesslergame import Scenario

games = [Scenario(name=f"short {number}", num_asteroids=8, time_limit=10) for number in range(1, 601)]
