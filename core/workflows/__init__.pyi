from .live_capture import FaceRig as FaceRig
from .live_capture import examine_live as examine_live
from .live_capture import open_rig as open_rig
from .visitors import Stillness as Stillness
from .visitors import Visitors as Visitors
from .watching import watched as watched
