from .visitors import Stillness as Stillness
from .visitors import Visitors as Visitors
from .watching import watched as watched
