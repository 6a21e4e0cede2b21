// Motes_Solids(Take, System): a lit ball for each particle, or the shape of its Model look.

#include "motes.inc"

#macro Motes_Solids(Motes_Take, Motes_System)
  Motes_Open(Motes_Take, Motes_System)
  #ifdef (Motes_Model) #undef Motes_Model #end
  #include concat(Motes_Folder, "models.inc")
  #for (Index, 1, Motes_Count)
    Motes_Next()
    #if (Motes_Size * Motes_Opacity > 0)
      #ifdef (Motes_Model)
        object {
          Motes_Model
          matrix <Motes_Across.x, Motes_Across.y, Motes_Across.z, Motes_Up.x, Motes_Up.y, Motes_Up.z,
                  Motes_Ahead.x, Motes_Ahead.y, Motes_Ahead.z, 0, 0, 0>
      #else
        sphere { 0, Motes_Size / 2
      #end
        translate Motes_Position
        texture {
          Motes_Surface(Motes_Color, Motes_Gloss, max(Motes_Intensity - 1, 0), Motes_Opacity)
        }
        hollow
      }
    #end
  #end
#end
